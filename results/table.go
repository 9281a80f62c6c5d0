package results

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"
)

// The values of Row.Status.
const (
	OK     = "ok"
	Failed = "failed"
)

// The values of Row.Quality.
const (
	Measured  = "measured"  // VMAF of decoded frames
	Estimated = "estimated" // VMAF from a model of the codec, never to be compared with the other unannounced
)

// Row is one call's line of results.csv.
type Row struct {
	Trace     string    `json:"trace"`
	Estimator string    `json:"estimator"`
	Repeat    int       `json:"repeat"`
	Sweep     []Setting `json:"sweep,omitempty"` // the same keys, in the same order, in every row of a table
	Backend   string    `json:"backend"`
	Codec     string    `json:"codec"`
	Quality   string    `json:"quality"`
	Status    string    `json:"status"`
	Scores    Scores    `json:"scores,omitempty"` // none for a failed call
	Reason    string    `json:"reason,omitempty"` // why it failed
	Call      string    `json:"call"`             // its folder under calls/
	Flows     []Flow    `json:"flows,omitempty"`  // if several shared the link
}

// Title names the call for people.
func (r *Row) Title() string {
	title := r.Estimator + " on " + r.Trace
	if r.Repeat > 0 {
		title += fmt.Sprint(", repeat ", r.Repeat)
	}
	for _, setting := range r.Sweep {
		title += ", " + setting.Key + " " + setting.Value
	}
	return title
}

// round leaves the row's scores with the digits that the table has.
func (r *Row) round() {
	for name, value := range r.Scores {
		r.Scores[name] = rounded(value)
	}
	for _, flow := range r.Flows {
		(&Row{Scores: flow.Scores}).round()
	}
}

func rounded(score float64) float64 { return math.Round(score*1e6) / 1e6 }

// Setting is the value that a swept key had in a call.
type Setting struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// sweepPrefix keeps a swept key such as codec apart from the column of the same name.
const sweepPrefix = "sweep."

// column reads and writes one cell of a Row.
type column struct {
	name string
	get  func(*Row) string
	set  func(*Row, string) error
}

func textColumn(name string, field func(*Row) *string) column {
	return column{name,
		func(r *Row) string { return SpreadsheetText(*field(r)) },
		func(r *Row, cell string) error {
			*field(r) = strings.TrimPrefix(cell, "'")
			return nil
		}}
}

func integerColumn(name string, field func(*Row) *int) column {
	return column{name,
		func(r *Row) string { return strconv.Itoa(*field(r)) },
		func(r *Row, cell string) (err error) {
			*field(r), err = strconv.Atoi(cell)
			return err
		}}
}

func metricColumn(name string) column {
	return column{name,
		func(r *Row) string {
			value, defined := r.Scores[name]
			if !defined {
				return ""
			}
			return strconv.FormatFloat(rounded(value), 'f', -1, 64)
		},
		func(r *Row, cell string) error {
			if cell == "" {
				return nil
			}
			value, err := strconv.ParseFloat(cell, 64)
			if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
				return fmt.Errorf("%q is not a number", cell)
			}
			r.Scores[name] = value
			return nil
		}}
}

func columns(sweep []Setting) []column {
	list := []column{
		textColumn("trace", func(r *Row) *string { return &r.Trace }),
		textColumn("estimator", func(r *Row) *string { return &r.Estimator }),
		integerColumn("repeat", func(r *Row) *int { return &r.Repeat }),
	}
	for i, setting := range sweep {
		list = append(list, textColumn(sweepColumn(setting.Key), func(r *Row) *string { return &r.Sweep[i].Value }))
	}
	list = append(list, textColumn("status", func(r *Row) *string { return &r.Status }))
	for _, metric := range Metrics {
		list = append(list, metricColumn(metric.Column))
	}
	return append(list,
		textColumn("backend", func(r *Row) *string { return &r.Backend }),
		textColumn("codec", func(r *Row) *string { return &r.Codec }),
		textColumn("quality", func(r *Row) *string { return &r.Quality }),
		textColumn("call", func(r *Row) *string { return &r.Call }),
		textColumn("reason", func(r *Row) *string { return &r.Reason }))
}

func sweepColumn(key string) string {
	if key == "backend" || key == "codec" {
		return sweepPrefix + key
	}
	return key
}

// SpreadsheetText keeps a spreadsheet from running text as a formula, by putting an apostrophe before it.
// Text that starts with an apostrophe gets one too, so that removing one always gives the text back.
func SpreadsheetText(text string) string {
	if text != "" && strings.ContainsRune("=+-@\t\r'", rune(text[0])) {
		return "'" + text
	}
	return text
}

// WriteTable replaces a results.csv and the FlowsFile beside it, each atomically.
func WriteTable(path string, rows []Row) error {
	if err := writeFlows(filepath.Join(filepath.Dir(path), FlowsFile), rows); err != nil {
		return err
	}
	return writeRows(path, rows, columns)
}

func writeRows(path string, rows []Row, columns func([]Setting) []column) error {
	var sweep []Setting
	if len(rows) > 0 {
		sweep = rows[0].Sweep
	}
	layout := columns(sweep)
	table := make([][]string, len(rows)+1)
	for _, c := range layout {
		table[0] = append(table[0], c.name)
		for i := range rows {
			table[i+1] = append(table[i+1], c.get(&rows[i]))
		}
	}
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(table); err != nil {
		return err
	}
	return renameio.WriteFile(path, text.Bytes(), 0o644, renameio.WithTempDir(filepath.Dir(path)))
}

// ReadTable reads a results.csv, and the FlowsFile beside it.
func ReadTable(path string) ([]Row, error) {
	rows, err := readRows(path, columns)
	if err != nil {
		return nil, err
	}
	return rows, readFlows(filepath.Join(filepath.Dir(path), FlowsFile), rows)
}

func readRows(path string, columns func([]Setting) []column) ([]Row, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	reader := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff"))))
	header, err := reader.Read()
	if err != nil {
		return nil, fmt.Errorf("%s has no header: %s", path, runAgain)
	}
	repeat, status := slices.Index(header, "repeat"), slices.Index(header, "status")
	var sweep []Setting
	for i := repeat + 1; i < status; i++ {
		sweep = append(sweep, Setting{Key: strings.TrimPrefix(header[i], sweepPrefix)})
	}
	layout := columns(sweep)
	if !slices.EqualFunc(layout, header, func(c column, name string) bool { return c.name == name }) {
		return nil, fmt.Errorf("%s:1: these are not the columns that bwelab wrote: %s", path, runAgain)
	}
	var rows []Row
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w: %s", path, err, runAgain)
		}
		row, err := parseRow(layout, sweep, cells)
		if err != nil {
			line, _ := reader.FieldPos(0)
			return nil, fmt.Errorf("%s:%d: %w: %s", path, line, err, runAgain)
		}
		rows = append(rows, row)
	}
}

func parseRow(layout []column, sweep []Setting, cells []string) (Row, error) {
	row := Row{Sweep: slices.Clone(sweep), Scores: Scores{}}
	for i, c := range layout {
		if err := c.set(&row, cells[i]); err != nil {
			return row, fmt.Errorf("%s: %w", c.name, err)
		}
	}
	if row.Status != OK && row.Status != Failed {
		return row, fmt.Errorf("status: %q is neither %s nor %s", row.Status, OK, Failed)
	}
	if !filepath.IsLocal(row.Call) {
		return row, fmt.Errorf("call: %q is not a folder under %s", row.Call, CallsDir)
	}
	return row, nil
}
