package scenarios

import (
	"cmp"
	"time"

	"bwelab/internal/units"
	"bwelab/record"
	"bwelab/shaper"
)

// flowSpec is an entry of flows. With a count it stands for several.
type flowSpec struct {
	name       string
	kind       record.FlowKind // empty means media
	count      int             // 0 means 1
	rival      *estimatorSpec
	start      time.Duration
	stop       time.Duration // 0 for the end of the call
	pauses     []record.Span
	extraDelay time.Duration
	reverse    bool

	rate             units.Rate
	minSize, maxSize units.Bytes
	idle             time.Duration
	startIdle        bool

	at     place
	broken bool // a problem has been reported, and going on would only add false ones
}

func (f flowSpec) handle() string {
	if f.name == "" && f.rival != nil {
		return f.rival.handle()
	}
	return cmp.Or(f.name, string(f.kind), string(record.Media))
}

var (
	momentForm = durationForm(0, maxDuration)
	sizeForm   = scalar(quantitySchema("50kB"), within(1, maxQueueBytes, units.ParseBytes, formatBytes),
		func(size units.Bytes) any { return formatBytes(size) })
	pauseForm = mapping(nil,
		key("from", "When the flow pauses.", momentForm, func(s *record.Span) *time.Duration { return &s.Start }),
		key("to", "When it goes on.", momentForm, func(s *record.Span) *time.Duration { return &s.End }))
)

func flowsField[T any](doc string, part func(*T) *[]flowSpec) field[T] {
	kind := option("kind", "What the flow sends. Media by default.",
		choiceForm(record.Media, record.Fixed, record.LongTCP, record.ShortTCP), func(f *flowSpec) *record.FlowKind { return &f.kind })
	entry := shorthand(kind.form, mapping(nil, kind,
		option("name", "What results call the flow.", nameForm, func(f *flowSpec) *string { return &f.name }),
		option("count", "How many such flows there are.", integerForm(1, maxFlows), func(f *flowSpec) *int { return &f.count }),
		option("estimator", "A media flow's own estimator, in place of the one under test.", optional(estimatorForm()),
			func(f *flowSpec) **estimatorSpec { return &f.rival }),
		option("start", "When the flow starts.", momentForm, func(f *flowSpec) *time.Duration { return &f.start }),
		option("stop", "When it stops. The end of the call by default.", durationForm(time.Millisecond, maxDuration),
			func(f *flowSpec) *time.Duration { return &f.stop }),
		key("pause", "When it sends nothing.", list(pauseForm), func(f *flowSpec) *[]record.Span { return &f.pauses }).
			when(func(f flowSpec) bool { return len(f.pauses) > 0 }),
		option("extra_delay", "Its delay beyond the link's, each way.", durationForm(0, maxDelay),
			func(f *flowSpec) *time.Duration { return &f.extraDelay }),
		option("reverse", "Whether it sends over the return link.", boolForm, func(f *flowSpec) *bool { return &f.reverse }),
		option("rate", "Of a fixed flow.", rateForm(units.Kbps, maxBitrate), func(f *flowSpec) *units.Rate { return &f.rate }),
		option("min_size", "Of a short-tcp flow's downloads.", sizeForm, func(f *flowSpec) *units.Bytes { return &f.minSize }),
		option("max_size", "Of a short-tcp flow's downloads.", sizeForm, func(f *flowSpec) *units.Bytes { return &f.maxSize }),
		option("idle", "The mean time between a short-tcp flow's downloads.", durationForm(time.Millisecond, maxDuration),
			func(f *flowSpec) *time.Duration { return &f.idle }),
		option("start_idle", "Whether a short-tcp flow waits before its first download.", boolForm,
			func(f *flowSpec) *bool { return &f.startIdle }),
	), func(flowSpec) bool { return false })
	entry = tracked(entry, func(f *flowSpec) (*place, *bool) { return &f.at, &f.broken })
	return key("flows", doc, namedList(entry, flowSpec.handle), part).when(func(t T) bool { return len(*part(&t)) > 0 })
}

// linkChanges is a trace's own link. What it leaves nil is the suite's.
type linkChanges struct {
	delay, jitter *time.Duration
	queue         queueChanges
	loss          lossChanges
}

type queueChanges struct {
	limit      *shaper.Queue
	discipline *shaper.Discipline
}

type lossChanges struct {
	ratio *float64
	burst *time.Duration
}

var linkChangesForm = func() form[linkChanges] {
	const doc = "In place of the suite's."
	limit := option("limit", doc, optional(limitForm()), func(q *queueChanges) **shaper.Queue { return &q.limit })
	ratio := option("ratio", doc, optional(ratioForm), func(l *lossChanges) **float64 { return &l.ratio })
	queue := shorthand(limit.form, mapping(nil, limit, option("discipline", doc, optional(choiceForm(shaper.Disciplines...)),
		func(q *queueChanges) **shaper.Discipline { return &q.discipline })), func(q queueChanges) bool { return q.discipline == nil })
	loss := shorthand(ratio.form, mapping(nil, ratio, option("burst", doc, optional(durationForm(0, time.Minute)),
		func(l *lossChanges) **time.Duration { return &l.burst })), func(l lossChanges) bool { return l.burst == nil })
	return mapping(nil,
		option("delay", doc, optional(durationForm(0, maxDelay)), func(c *linkChanges) **time.Duration { return &c.delay }),
		option("jitter", doc, optional(durationForm(0, maxDelay)), func(c *linkChanges) **time.Duration { return &c.jitter }),
		option("queue", doc, queue, func(c *linkChanges) *queueChanges { return &c.queue }),
		option("loss", doc, loss, func(c *linkChanges) *lossChanges { return &c.loss }))
}()

func (c linkChanges) apply(link shaper.Config) shaper.Config {
	queue := *cmp.Or(c.queue.limit, &link.Queue)
	queue.Discipline = *cmp.Or(c.queue.discipline, &link.Queue.Discipline)
	return shaper.Config{
		Delay: *cmp.Or(c.delay, &link.Delay), Jitter: *cmp.Or(c.jitter, &link.Jitter), Queue: queue,
		Loss: shaper.Loss{Ratio: *cmp.Or(c.loss.ratio, &link.Loss.Ratio), Burst: *cmp.Or(c.loss.burst, &link.Loss.Burst)},
	}
}
