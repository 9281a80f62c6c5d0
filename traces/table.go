package traces

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// sampleRows is how many rows are looked at to learn a table's layout.
const sampleRows = 1000

// maxRowSize is the longest row that is sure to be read. Each cell of a row costs memory, however short it is.
const maxRowSize = 16 << 10

// table is a CSV file as people save it: with any separator, and perhaps a title, a row of units or no header at all.
type table struct {
	reader *csv.Reader
	names  []string // of the columns; empty strings when there is no header
	units  []string // the row of units under the header, if there is one
	sample []row    // the first rows of data
	last   row

	plain bool   // no cell is quoted or set off by spaces, so the reader is not needed
	rest  string // of a plain table's text
}

type row struct {
	line  int
	cells []string
}

func openTable(text string) (*table, error) {
	for start := 0; start+maxRowSize <= len(text); start += maxRowSize {
		if !strings.Contains(text[start:start+maxRowSize], "\n") {
			return nil, errorAt(lineAt(text, start), "a line of over %d KiB is no part of a trace", maxRowSize>>10)
		}
	}
	t := &table{reader: csv.NewReader(strings.NewReader(text))}
	if t.reader.Comma = separator(text); t.reader.Comma == 0 {
		return nil, notATrace(text)
	}
	t.reader.FieldsPerRecord, t.reader.ReuseRecord = -1, true
	t.reader.TrimLeadingSpace = t.reader.Comma != '\t' // which would swallow empty cells between tabs
	t.plain, t.rest = t.reader.Comma != ' ' && !strings.Contains(text, `"`), text
	for len(t.sample) < sampleRows {
		r, err := t.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		t.sample = append(t.sample, row{r.line, slices.Clone(r.cells)})
	}
	t.takeHeader()
	if !slices.ContainsFunc(t.sample, row.hasValue) {
		return nil, notATrace(text)
	}
	return t, nil
}

func notATrace(text string) error {
	for number, first := range lines(text) {
		return errorAt(number, "%.40q begins no known trace format, and no table of times and rates follows; if it is a title, put # before it", first)
	}
	return errEmpty
}

// separator is the first of the usual ones that splits most of the last rows, which are data whatever is above them.
func separator(text string) rune {
	const tailBytes, tailRows = 1 << 16, 9
	var tail []string
	for _, line := range lines(text[max(0, len(text)-tailBytes):]) {
		if strings.ContainsAny(line, "0123456789") {
			tail = append(tail, line)
		}
	}
	tail = tail[max(0, len(tail)-tailRows):]
	for _, candidate := range "\t;|, " {
		split := 0
		for _, line := range tail {
			if strings.ContainsRune(line, candidate) {
				split++
			}
		}
		if 2*split > len(tail) {
			return candidate
		}
	}
	return 0
}

// next is the next row that is not empty. Its cells last until the next call.
func (t *table) next() (row, error) {
	for {
		if err := t.read(); err != nil {
			return row{}, err
		}
		for i, cell := range t.last.cells {
			t.last.cells[i] = strings.TrimSpace(cell)
		}
		if t.last.width() > 0 {
			return t.last, nil
		}
	}
}

func (t *table) read() (err error) {
	if t.plain {
		return t.split()
	}
	if t.last.cells, err = t.reader.Read(); err == nil {
		t.last.line, _ = t.reader.FieldPos(0)
	} else if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
		err = errorAt(syntax.StartLine, "not a valid table: %w", syntax.Err)
	}
	return err
}

// split cuts the next line at each separator, in a third of the reader's time.
func (t *table) split() error {
	if t.rest == "" {
		return io.EOF
	}
	text, separator, cells := t.rest, byte(t.reader.Comma), t.last.cells[:0]
	start, end := 0, 0
	for ; end < len(text) && text[end] != '\n'; end++ {
		if text[end] == separator {
			cells, start = append(cells, text[start:end]), end+1
		}
	}
	t.last, t.rest = row{t.last.line + 1, append(cells, text[start:end])}, text[min(end+1, len(text)):]
	return nil
}

// takeHeader moves the header out of the sample, and drops the title above it. Of the rows of words that come before
// any data, the header is the first that names a time and a rate, or else the widest.
func (t *table) takeHeader() {
	header := -1
	for i, r := range t.sample {
		if isValue(r.cells[0]) && r.width() > 1 {
			break
		}
		if r.hasValue() || r.width() < 2 {
			continue
		}
		named := slices.ContainsFunc(r.cells, namesTime) && slices.ContainsFunc(r.cells, namesRate)
		if named && (!r.isComment() || i+1 < len(t.sample) && t.sample[i+1].hasValue()) {
			header = i
			break
		}
		if !r.isComment() && (header < 0 || r.width() > t.sample[header].width()) {
			header = i
		}
	}
	if header < 0 {
		t.sample = slices.DeleteFunc(t.sample, row.isComment)
		if len(t.sample) > 0 {
			t.names = make([]string, t.sample[0].width())
		}
		return
	}
	t.names, t.sample = t.sample[header].cells, slices.DeleteFunc(t.sample[header+1:], row.isComment)
	if t.names[0] = strings.TrimLeft(t.names[0], "# "); t.names[0] == "" && t.reader.Comma == ' ' {
		t.names = t.names[1:]
	}
	if len(t.sample) > 0 && !t.sample[0].hasValue() {
		t.units, t.sample = t.sample[0].cells, t.sample[1:]
	}
}

// rows yields the rows of data, once.
func (t *table) rows(yield func(row, error) bool) {
	for i := 0; ; i++ {
		var r row
		var err error
		if i < len(t.sample) {
			r = t.sample[i]
		} else if r, err = t.next(); errors.Is(err, io.EOF) {
			return
		} else if err == nil && r.isComment() {
			continue
		}
		if err == nil && r.width() > len(t.names) {
			err = errorAt(r.line, "this row has %d cells in a table of %d columns; does a number hold a %q?", r.width(), len(t.names), t.reader.Comma)
		}
		if !yield(r, err) {
			return
		}
	}
}

// list names some columns for a message.
func (t *table) list(indexes []int) string {
	const most = 30
	var names []string
	for _, i := range indexes[:min(len(indexes), most)] {
		names = append(names, t.name(i))
	}
	return strings.Join(names, ", ")
}

// name is how a message calls a column: by its name or else its number.
func (t *table) name(index int) string {
	if t.names[index] == "" {
		return fmt.Sprint(index + 1)
	}
	return fmt.Sprintf("%.60q", t.names[index])
}

// width counts the cells up to the last that is not empty.
func (r row) width() int {
	n := len(r.cells)
	for n > 0 && r.cells[n-1] == "" {
		n--
	}
	return n
}

func (r row) hasValue() bool  { return slices.ContainsFunc(r.cells, isValue) }
func (r row) isComment() bool { return strings.HasPrefix(r.cells[0], "#") && startsComment(r.cells[0]) }

// isValue tells a number or a date from a name, even one like 5G_rate.
func isValue(cell string) bool { return valuePattern.MatchString(cell) }

var valuePattern = regexp.MustCompile(`^[-+]?\.?\d([\d\s.,:/_+TZeE-]*)(?i:[mun]?s|[kmg]?b(ps|it|it/s))?$`)
