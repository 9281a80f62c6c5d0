package call

import (
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/pion/interceptor/pkg/twcc"
	"github.com/pion/rtcp"

	"bwelab/estimators"
	"bwelab/internal/units"
)

// Transport-wide feedback takes 5% of the rate, as libwebrtc's does, counting a message as 68 bytes.
const (
	feedbackShare                     = 0.05
	feedbackSize          units.Bytes = 68
	minFeedbackInterval               = 50 * time.Millisecond
	firstFeedbackInterval             = 100 * time.Millisecond
	maxFeedbackInterval               = 250 * time.Millisecond
)

// These keep an RTCP message within one datagram.
const (
	maxFeedbackPackets = 200
	maxNACKPairs       = 250
)

// maxREMB is beyond any bitrate limit, and within what REMB carries.
const maxREMB = 1000 * units.Gbps

const receiverSSRC = 1

// receiver is the end that shows frames, asks for what is missing, and reports back.
type receiver struct {
	config    *Config
	estimator *guard
	wire      wire

	frames frameBuffer
	gaps   gapList

	feedback     *twcc.Recorder
	received     rateWindow
	nextFeedback time.Duration
	nextEstimate time.Duration

	arrivals []arrival
	shown    []shownFrame
}

type arrival struct {
	sequence  int64
	at        time.Duration
	duplicate bool
}

type shownFrame struct {
	frame int
	at    time.Duration
}

func newReceiver(config *Config, estimator *guard, wire wire) *receiver {
	return &receiver{
		config: config, estimator: estimator, wire: wire,
		frames:       frameBuffer{last: -1},
		gaps:         newGapList(config.roundTrip),
		feedback:     twcc.NewRecorder(receiverSSRC),
		nextFeedback: firstFeedbackInterval,
		nextEstimate: config.FeedbackInterval,
	}
}

func (r *receiver) onPacket(now time.Duration, data []byte) error {
	packet, err := r.wire.read(now, data)
	if err != nil {
		return err
	}
	r.feedback.Record(r.wire.videoSSRC(), uint16(packet.TransportSequence), now.Microseconds())
	r.received.add(now, packet.Size)
	if r.feedback.PacketsHeld() >= maxFeedbackPackets {
		r.nextFeedback = now
	}
	fresh, err := r.onVideo(now, packet)
	if err != nil {
		return err
	}
	r.arrivals = append(r.arrivals, arrival{packet.TransportSequence, now, !fresh})
	if r.config.Observe != nil {
		r.config.Observe(packet.Arrival)
	}
	if r.estimator.receiver == nil {
		return nil
	}
	return r.estimate(now, packet.Arrival)
}

// onVideo takes the video out of a packet, if it has any. The packet is fresh unless that video had already come.
func (r *receiver) onVideo(now time.Duration, packet incoming) (fresh bool, err error) {
	sequence, payload := packet.Sequence, packet.payload
	switch packet.Kind {
	case estimators.Audio, estimators.Padding:
		return true, nil
	case estimators.Retransmission:
		sequence, payload = binary.BigEndian.Uint16(payload), payload[2:]
	}
	unwrapped, fresh := r.gaps.onPacket(now, sequence)
	if !fresh {
		return false, nil
	}
	if err := r.frames.add(frameAt(r.config.spells.Within(0, packet.captured), r.config.FrameRate), unwrapped, packet.marker, payload); err != nil {
		return true, err
	}
	for frame := r.frames.pop(); frame != nil; frame = r.frames.pop() {
		r.gaps.forgetBefore(frame.first)
		r.shown = append(r.shown, shownFrame{frame.id, now})
		if r.config.Screen != nil {
			if err := r.config.Screen(frame.id, r.frames.join(frame)); err != nil {
				return true, err
			}
		}
	}
	return true, nil
}

// estimate feeds a receiver-side estimator, and sends its estimate when one is due.
func (r *receiver) estimate(now time.Duration, packet estimators.Arrival) error {
	var rate units.Rate
	due := now >= r.nextEstimate
	err := r.estimator.do(now, func() (err error) {
		if err := r.estimator.receiver.OnPacket(packet); err != nil || !due {
			return err
		}
		if rate, err = r.estimator.receiver.Estimate(now); err != nil {
			return err
		}
		return checkFinite("estimate", rate)
	})
	if err != nil || !due {
		return err
	}
	r.nextEstimate = now + r.config.FeedbackInterval
	return r.send(&rtcp.ReceiverEstimatedMaximumBitrate{
		SenderSSRC: receiverSSRC, Bitrate: float32(min(max(rate, 1), maxREMB)), SSRCs: []uint32{r.wire.videoSSRC()},
	})
}

// next is when advance has something to do.
func (r *receiver) next() time.Duration { return min(r.nextFeedback, r.gaps.next) }

func (r *receiver) advance(now time.Duration) error {
	var messages []rtcp.Packet
	if now >= r.nextFeedback {
		messages = r.feedback.BuildFeedbackPacket()
		interval := (feedbackShare * max(r.received.rate(now), units.Kbps)).TimeFor(feedbackSize).Round(time.Millisecond)
		r.nextFeedback = now + min(max(interval, minFeedbackInterval), maxFeedbackInterval)
	}
	if now >= r.gaps.next {
		missing, wantKey := r.gaps.due(now)
		for pairs := range slices.Chunk(rtcp.NackPairsFromSequenceNumbers(missing), maxNACKPairs) {
			messages = append(messages, &rtcp.TransportLayerNack{SenderSSRC: receiverSSRC, MediaSSRC: r.wire.videoSSRC(), Nacks: pairs})
		}
		if wantKey {
			messages = append(messages, &rtcp.PictureLossIndication{SenderSSRC: receiverSSRC, MediaSSRC: r.wire.videoSSRC()})
		}
	}
	for _, message := range messages {
		if err := r.send(message); err != nil {
			return err
		}
	}
	return nil
}

func (r *receiver) send(message rtcp.Packet) error {
	if err := r.wire.writeRTCP(message); err != nil {
		return fmt.Errorf("sending RTCP: %w", err)
	}
	return nil
}
