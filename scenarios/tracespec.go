package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"bwelab/internal/units"
	"bwelab/traces"
)

const (
	maxTraceRate = 1000 * units.Gbps
	maxTraceTime = 1000 * time.Hour
	maxLoopBytes = 500e12 // what package traces can count
)

// capacitySpec is one direction of a trace: files, a built-in, a constant rate or steps.
type capacitySpec struct {
	file    ref
	rate    *units.Rate // 0 is a dead link
	steps   []traces.Step
	options traces.Options
	at      place
}

// traceSpec is an entry of traces. With a pattern it stands for several.
type traceSpec struct {
	name string
	// The scale and offset that tell an entry without a name from the same trace as recorded; 0 for none. They are
	// settled before any sweep, since a trace's name decides its seeds, which must not change with a swept value.
	namedScale  float64
	namedOffset time.Duration

	forward capacitySpec
	back    *capacitySpec
	offset  time.Duration
	scale   float64 // 0 means 1
	broken  bool    // a problem has been reported, and opening it would only add false ones

	// These stand in for the suite's, where they are set.
	duration time.Duration
	link     linkChanges
	flows    []flowSpec
}

// handle is what a dotted key calls the entry.
func (t traceSpec) handle() string {
	if t.name != "" {
		return t.name
	}
	if name, builtin := t.forward.file.builtin(); builtin {
		return strings.ToLower(name)
	}
	if t.forward.rate != nil {
		return t.forward.rate.String()
	}
	name, _ := t.forward.file.asset()
	return filepath.Base(cmp.Or(name, t.forward.file.text, "steps"))
}

func (t *traceSpec) settleName() {
	if t.name != "" {
		return
	}
	if t.namedOffset = t.offset; t.scale != 1 {
		t.namedScale = t.scale
	}
}

func (t traceSpec) suffix() string {
	suffix := ""
	if t.namedScale != 0 {
		suffix += "-x" + formatNumber(t.namedScale)
	}
	if t.namedOffset != 0 {
		suffix += "+" + formatDuration(t.namedOffset)
	}
	return suffix
}

// isMisnamed reports whether a sweep has changed a value that the entry's name shows.
func (t traceSpec) isMisnamed() bool {
	return t.namedScale != 0 && t.namedScale != t.scale || t.namedOffset != 0 && t.namedOffset != t.offset
}

// looksLikeRate tells 2Mbps, and slips such as 2MB/s or 2000, from files such as 12mbps.trace or 4g.
var looksLikeRate = regexp.MustCompile(`^(?i)[-+]?[\d.,]+(e\d+)?[\s\p{Zs}]*([kmg]?(bps|b/s(ec)?|(bit|byte)s?(ps|/s(ec)?)?))?$`)

var constantForm = optional(rateForm(0, maxTraceRate))

// capacityWord spells a capacity as a single value.
var capacityWord = form[capacitySpec]{
	schema: object{"type": []any{"string", "integer"}, "examples": []any{"builtin:lte-driving", "asset:nyc/*", "2Mbps"}},
	read: func(p *problems, key string, n *node, into *capacitySpec) {
		*into = capacitySpec{at: n.at}
		if looksLikeRate.MatchString(n.text) {
			constantForm.read(p, key, n, &into.rate)
		} else {
			refForm.read(p, key, n, &into.file)
		}
	},
	write: func(c capacitySpec) any {
		if c.rate != nil {
			return constantForm.write(c.rate)
		}
		return refForm.write(c.file)
	},
}

func (c capacitySpec) fitsWord() bool {
	return len(c.steps) == 0 && c.options == traces.Options{} && !looksLikeRate.MatchString(c.file.text)
}

var stepForm = func() form[traces.Step] {
	step := mapping(nil,
		key("rate", "The capacity; 0 is an outage.", rateForm(0, maxTraceRate), func(s *traces.Step) *units.Rate { return &s.Rate }),
		key("for", "How long it holds.", durationForm(time.Millisecond, maxTraceTime),
			func(s *traces.Step) *time.Duration { return &s.For }),
	)
	read := step.read
	step.schema = with(step.schema, "required", []any{"rate", "for"})
	step.read = func(p *problems, key string, n *node, into *traces.Step) {
		before := p.added
		if read(p, key, n, into); p.added == before && len(n.pairs) < 2 {
			p.add(n.at, "%s: a step has both keys, as in {rate: 1Mbps, for: 20s}", key)
		}
	}
	return step
}()

func capacityFields[T any](of func(*T) *capacitySpec) []field[T] {
	text := func(name, doc string, part func(*traces.Options) *string) field[T] {
		return option(name, doc, textForm, func(t *T) *string { return part(&of(t).options) })
	}
	return []field[T]{
		option("file", "A file, a glob, asset:NAME or builtin:NAME.", refForm, func(t *T) *ref { return &of(t).file }),
		option("rate", "A constant capacity.", constantForm, func(t *T) **units.Rate { return &of(t).rate }),
		key("steps", "Rates that follow each other, and then loop.", list(stepForm),
			func(t *T) *[]traces.Step { return &of(t).steps }).when(func(t T) bool { return len(of(&t).steps) > 0 }),
		text("format", "The file's format, where it is ambiguous.", func(o *traces.Options) *string { return &o.Format }),
		text("time_column", "A table's column of times.", func(o *traces.Options) *string { return &o.TimeColumn }),
		text("rate_column", "A table's column of rates.", func(o *traces.Options) *string { return &o.RateColumn }),
		text("time_unit", "The unit of a table's times.", func(o *traces.Options) *string { return &o.TimeUnit }),
		text("rate_unit", "The unit of a table's rates.", func(o *traces.Options) *string { return &o.RateUnit }),
	}
}

var returnForm = func() form[*capacitySpec] {
	value := shorthand(capacityWord, mapping(nil, capacityFields(func(c *capacitySpec) *capacitySpec { return c })...),
		capacitySpec.fitsWord)
	return optional(tracked(value, func(c *capacitySpec) (*place, *bool) { return &c.at, new(bool) }))
}()

func traceForm() form[traceSpec] {
	forward := func(t *traceSpec) *capacitySpec { return &t.forward }
	entry := shorthand(
		key("", "A file, a glob, asset:NAME, builtin:NAME or a constant rate.", capacityWord, forward).form,
		mapping(nil, slices.Concat(capacityFields(forward), []field[traceSpec]{
			option("name", "What results call the trace. With a glob, each match is NAME/FILE.", nameForm,
				func(t *traceSpec) *string { return &t.name }),
			option("return", "The capacity of the way back. Unlimited by default.", returnForm,
				func(t *traceSpec) **capacitySpec { return &t.back }),
			option("offset", "How far into the trace a call starts.", durationForm(0, maxTraceTime),
				func(t *traceSpec) *time.Duration { return &t.offset }),
			option("scale", "Multiplies the capacity.", numberForm(1e-6, 1e6), func(t *traceSpec) *float64 { return &t.scale }),
			option("duration", "The length of this trace's calls.", durationForm(time.Second, maxDuration),
				func(t *traceSpec) *time.Duration { return &t.duration }),
			option("link", "Where this trace's link differs from the suite's.", linkChangesForm,
				func(t *traceSpec) *linkChanges { return &t.link }),
			flowsField("What shares this trace's link.", func(t *traceSpec) *[]flowSpec { return &t.flows }),
		})...),
		func(t traceSpec) bool {
			return t.forward.fitsWord() && t.name == "" && t.back == nil && t.offset == 0 && t.scale == 0 &&
				t.duration == 0 && t.link == linkChanges{} && len(t.flows) == 0
		})
	return tracked(entry, func(t *traceSpec) (*place, *bool) { return &t.forward.at, &t.broken })
}

// check says whether the keys make sense together.
func (c capacitySpec) check() error {
	given := 0
	for _, set := range []bool{c.file.text != "", c.rate != nil, len(c.steps) > 0} {
		if set {
			given++
		}
	}
	if given != 1 {
		return fmt.Errorf("a trace has exactly one of file, rate and steps, and this has %d", given)
	}
	if _, builtin := c.file.builtin(); c.options != (traces.Options{}) && (builtin || c.file.text == "") {
		return errors.New("format, columns and units are for a trace that is read from a file")
	}
	return nil
}
