// Package estimators defines what a bandwidth estimator sees and what it decides.
//
// An estimator is a Receiver or a Sender, after the end of the call that it sits at. It owns no goroutine and
// reads no clock: every time is an argument, counted from the start of the call. Its methods are never called
// concurrently. One that holds resources also implements io.Closer.
package estimators

import (
	"io"
	"time"

	"bwelab/internal/units"
)

// Estimator is a Receiver or a Sender.
type Estimator any

// Receiver estimates from arriving packets. Its estimates travel back over the link in RTCP, to a sender that
// paces at 2.5 times the estimate, never probes, and holds the last estimate while none arrives.
type Receiver interface {
	// OnPacket reports every RTP packet as it arrives.
	OnPacket(Arrival) error
	// Estimate is asked right after a packet, once the feedback interval has passed, so never during an outage.
	Estimate(now time.Duration) (units.Rate, error)
}

// Sender estimates from transport-wide feedback, and steers the pacer as well as the encoder.
type Sender interface {
	// OnSent reports every RTP packet as it leaves the pacer.
	OnSent(Departure)
	// OnFeedback reports one feedback message. The slice in it is only valid during the call.
	OnFeedback(Feedback)
	// Update is asked at time 0, every UpdateInterval, and after each feedback message.
	Update(now time.Duration, pacer PacerState) (Control, error)
}

// UpdateInterval is the longest time between two calls of Sender.Update.
const UpdateInterval = 25 * time.Millisecond

// Kind is what a packet carries.
type Kind uint8

// The kinds of packet.
const (
	Video Kind = iota
	Audio
	Retransmission
	Padding // fills a probe, and carries no media
)

// Arrival is an RTP packet as the receiver sees it.
type Arrival struct {
	Kind              Kind
	Sent              time.Duration // from the abs-send-time extension, so in steps of 3.8 µs
	Arrived           time.Duration
	SSRC              uint32
	Sequence          uint16      // RTP's own: per SSRC, wrapping
	TransportSequence int64       // over all streams, from 0, unwrapped
	Size              units.Bytes // on the wire, IP header included
	HeaderSize        units.Bytes // RTP header with extensions
	PayloadSize       units.Bytes // RTP payload without padding
	PaddingSize       units.Bytes
}

// Departure is an RTP packet as the sender sees it.
type Departure struct {
	Kind              Kind
	Sent              time.Duration
	TransportSequence int64       // over all streams, from 0, unwrapped
	Size              units.Bytes // on the wire, IP header included
	Frame             int         // the video frame it belongs to, or -1
	Probe             int         // the ID of the probe it was sent in, or 0
}

// Feedback is one transport-wide feedback message, matched with what was sent.
type Feedback struct {
	Received time.Duration // when it reached the sender
	Packets  []Outcome     // in the order sent; each packet is reported at most once
	// InFlight is the bytes sent after the last packet that feedback has covered, this message included.
	InFlight units.Bytes
}

// Outcome is what became of a sent packet. A packet whose feedback was itself lost has none.
type Outcome struct {
	Departure
	Lost    bool
	Arrived time.Duration // on the receiver's clock, in steps of 250 µs; only differences mean anything
}

// PacerState is what a sender knows of its own backlog.
type PacerState struct {
	Queued   units.Bytes // waiting in the pacer
	InFlight units.Bytes // sent, and not yet covered by feedback
}

// Control is a Sender's decision. It holds until the next Update.
type Control struct {
	// Target covers everything on the wire. The harness keeps it within the suite's bitrate limits, and gives
	// the encoder what headers, audio and retransmissions leave.
	Target units.Rate
	// Pacing is the rate at which the pacer releases packets; 0 means 2.5 times the target. The pacer goes faster
	// when its backlog would otherwise wait over 2 s.
	Pacing units.Rate
	// Burst lets the pacer run this far ahead of its rate, so that a frame's packets can leave together.
	Burst time.Duration
	// Window stops video while this many bytes are in flight; 0 means no window. Audio is never held back, and a
	// small padding packet goes out after 500 ms of silence so that feedback can resume.
	Window units.Bytes
	// Again, if set, asks for the next Update after this long, at least 1 ms, if that is sooner than it would come.
	Again time.Duration
	// Probes are sent once each, in order.
	Probes []Probe
}

// Probe is a burst sent at a set rate, made of queued media and then of padding. It ends once it has both
// MinPackets packets and Duration's worth of bytes.
type Probe struct {
	ID         int // above 0
	Rate       units.Rate
	Duration   time.Duration
	MinPackets int
}

// Setup is what an estimator is told before its call.
type Setup struct {
	Seed             uint64
	Min, Start, Max  units.Rate // the suite's bitrate limits
	FeedbackInterval time.Duration
	// File is the model or folder that the suite or Definition.Asset named, if any.
	File string
	// Log goes to the call's log file.
	Log io.Writer
	// Dir is the call's folder in the results, for files of the estimator's own. It is empty when there is none.
	Dir string
	// RealTime says that the call's clock runs on while the estimator works.
	RealTime bool
	// Link is the truth about the forward link. No real endpoint knows it: it is for upper references alone.
	Link Link
}

// Link is the forward link as an oracle sees it.
type Link struct {
	// Capacity is the bytes that the link offers from one time up to another.
	Capacity func(from, to time.Duration) units.Bytes
}

// Definition is a kind of estimator that suites can name.
type Definition struct {
	Name    string
	Summary string // one line, for bwelab list
	// Asset names the asset that becomes Setup.File, if it needs one.
	Asset string
	// Unrepeatable marks an estimator that differs from run to run even in virtual time. Results then say so.
	Unrepeatable bool
	// Params returns a pointer to a new struct that holds the defaults, or is nil without parameters. Fields have
	// matching yaml and json tags and a doc tag. The struct may have a method Validate() error.
	Params func() any
	// Check, if set, says before any call starts whether Setup.File and the parameters can be used.
	Check func(file string, params any) error
	// New builds the estimator for one call. params has the type that Params returns.
	New func(setup Setup, params any) (Estimator, error)
}
