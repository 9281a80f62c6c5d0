package call

import (
	"fmt"
	"math"
	"time"

	"github.com/pion/interceptor"
	"github.com/pion/rtcp"

	"bwelab/estimators"
	"bwelab/internal/units"
	"bwelab/record"
)

const (
	// Audio is 32 kbit/s, WebRTC's default for Opus. Its sound is not scored.
	audioInterval             = 20 * time.Millisecond
	audioPayload  units.Bytes = 80
	// keyFrameGrace and a round trip must pass after a key frame has left before a request gets another.
	keyFrameGrace = 300 * time.Millisecond
)

// sender is the end that captures, encodes, paces and repairs.
type sender struct {
	config    *Config
	estimator *guard
	wire      wire
	encode    func(encodeJob)

	camera  camera
	pacer   pacer
	flight  flight
	history history

	target     units.Rate
	window     units.Bytes
	nextUpdate time.Duration
	nextAudio  time.Duration
	keySent    time.Duration // when the last key frame had left in full; Forever while it is in the pacer

	estimates []record.Estimate
	discarded []record.Packet
}

func newSender(config *Config, estimator *guard, wire wire, encode func(encodeJob)) *sender {
	s := &sender{
		config: config, estimator: estimator, wire: wire, encode: encode,
		camera: camera{frameRate: config.FrameRate, spells: config.spells, wantKey: true},
	}
	if !config.Audio {
		s.nextAudio = units.Forever
	}
	if estimator.sender == nil {
		s.nextUpdate = units.Forever
		s.apply(0, estimators.Control{Target: config.Start})
	}
	return s
}

// next is when advance has something to do.
func (s *sender) next(now time.Duration) time.Duration {
	return max(now, min(s.nextUpdate, s.nextAudio, s.camera.next, s.pacer.next()))
}

func (s *sender) advance(now time.Duration) error {
	if now >= s.nextUpdate {
		s.nextUpdate = now.Truncate(estimators.UpdateInterval) + estimators.UpdateInterval
		if err := s.update(now); err != nil {
			return err
		}
	}
	if s.pacer.overdue(now) {
		s.discardVideo(now)
	}
	for now >= s.nextAudio {
		if err := s.sendAudio(now); err != nil {
			return err
		}
	}
	for now >= s.camera.next {
		s.encode(s.camera.capture(s.videoRate(now)))
	}
	for {
		s.pacer.closed = s.flight.full() || s.window > 0 && s.flight.inFlight >= s.window
		if len(s.pacer.probes) > 0 && (!s.config.spells.RunsAt(now) || s.flight.full()) {
			s.pacer.cancelProbes()
		}
		packet, probe, ok := s.pacer.pop(now)
		if !ok {
			return nil
		}
		var err error
		if s.estimator.intercepted != nil { // a keep-alive, which must keep its place in the interceptor's order
			s.pacer.lastSent = now
			err = s.enqueue(now, packet)
		} else {
			err = s.send(now, packet, probe)
		}
		if err != nil {
			return err
		}
	}
}

// videoRate is what audio and retransmissions leave of the target.
func (s *sender) videoRate(now time.Duration) units.Rate {
	rate := s.target - min(s.history.repairs.rate(now), maxRepairShare*s.target)
	if s.config.Audio {
		rate -= (overhead + audioPayload).Over(audioInterval)
	}
	return rate
}

func (s *sender) sendAudio(now time.Duration) error {
	packet := outgoing{kind: estimators.Audio, frame: -1, captured: s.nextAudio, payload: zeros[:audioPayload]}
	next, goesOn := s.config.spells.After(s.config.spells.Within(0, s.nextAudio) + audioInterval)
	if s.nextAudio = next; !goesOn {
		s.nextAudio = units.Forever
	}
	if s.flight.full() {
		s.discard(now, packet)
		return nil
	}
	return s.enqueue(now, packet)
}

// enqueue hands a packet to whatever paces it.
func (s *sender) enqueue(now time.Duration, packet outgoing) error {
	switch {
	case s.estimator.intercepted != nil && s.flight.full() && packet.kind != estimators.Padding:
		// The interceptor's pacer cannot be closed, so what a closed one would hold is given up at once.
		if packet.kind == estimators.Video {
			s.discard(now, packet)
		}
		s.camera.wantKey = true
	case s.estimator.intercepted != nil:
		return s.estimator.do(now, func() error { return s.estimator.intercepted.hold(packet) })
	case packet.kind == estimators.Audio:
		return s.send(now, packet, 0)
	default:
		s.pacer.push(now, packet)
	}
	return nil
}

func (s *sender) send(now time.Duration, packet outgoing, probe int) error {
	departure := estimators.Departure{
		Kind: packet.kind, Sent: now, TransportSequence: int64(len(s.flight.sent)),
		Size: packet.size(), Frame: packet.frame, Probe: probe,
	}
	if err := s.wire.write(now, &packet, departure.TransportSequence); err != nil {
		return err
	}
	s.pacer.charge(now, departure.Size)
	s.flight.add(departure)
	switch packet.kind {
	case estimators.Video:
		s.history.add(now, packet)
		if packet.marker && s.camera.frames[packet.frame].Key {
			s.keySent = now
		}
	case estimators.Retransmission:
		packet.repairs.pending, packet.repairs.resent = false, now
	}
	if s.estimator.sender == nil {
		return nil
	}
	return s.estimator.do(now, func() error {
		s.estimator.sender.OnSent(departure)
		return nil
	})
}

// discardVideo empties the pacer. Later frames would refer to what was in it, so the next is a key frame.
func (s *sender) discardVideo(now time.Duration) {
	for _, packet := range s.pacer.flush(now) {
		s.discard(now, packet)
	}
	s.history.forget()
	s.camera.wantKey = true
}

// finish counts what is still waiting at the end as discarded.
func (s *sender) finish(now time.Duration) {
	s.discardVideo(now)
	if s.estimator.intercepted != nil {
		for _, packet := range s.estimator.intercepted.held {
			s.discard(now, packet)
		}
	}
}

func (s *sender) discard(now time.Duration, packet outgoing) {
	s.discarded = append(s.discarded, record.Packet{
		Kind: packet.kind, Discarded: true, Sequence: -1, Frame: packet.frame, Size: packet.size(),
		Sent: now, Arrived: record.Never,
	})
}

func (s *sender) onEvent(now time.Duration, e event) error {
	switch intercepted := s.estimator.intercepted; {
	case e.kind == frameEncoded:
		return s.onFrame(now, e.frame)
	case e.kind == packetReleased:
		packet, err := intercepted.release(e.data)
		if err != nil {
			return err
		}
		return s.send(now, packet, 0)
	case intercepted != nil:
		if err := s.estimator.do(now, func() error {
			_, _, err := intercepted.rtcp.Read(e.data, interceptor.Attributes{})
			return err
		}); err != nil {
			return err
		}
	}
	messages, err := rtcp.Unmarshal(e.data)
	if err != nil {
		return fmt.Errorf("reading RTCP: %w", err)
	}
	for _, message := range messages {
		if err := s.onRTCP(now, message); err != nil {
			return err
		}
	}
	return nil
}

func (s *sender) onFrame(now time.Duration, frame *encodedFrame) error {
	if frame.err != nil || len(frame.data) == 0 {
		return frame.err
	}
	if isKeyFrame(frame.data) {
		s.keySent = units.Forever
		s.history.forget()
	}
	return s.camera.packetize(frame, func(packet outgoing) error { return s.enqueue(now, packet) })
}

func (s *sender) onRTCP(now time.Duration, message rtcp.Packet) error {
	switch message := message.(type) {
	case *rtcp.TransportLayerCC:
		return s.onFeedback(now, s.flight.match(now, message))
	case *rtcp.ReceiverEstimatedMaximumBitrate:
		s.apply(now, estimators.Control{Target: units.Rate(message.Bitrate)})
	case *rtcp.TransportLayerNack:
		for _, pair := range message.Nacks {
			for sequence := range pair.Range {
				if packet, ok := s.history.repair(now, sequence, s.flight.rtt, s.target); ok {
					if err := s.enqueue(now, packet); err != nil {
						return err
					}
				}
			}
		}
	case *rtcp.PictureLossIndication:
		if now >= s.keySent+s.flight.rtt+keyFrameGrace {
			s.camera.wantKey = true
		}
	}
	return nil
}

func (s *sender) onFeedback(now time.Duration, feedback estimators.Feedback) error {
	if s.estimator.sender == nil || len(feedback.Packets) == 0 {
		return nil
	}
	if err := s.estimator.do(now, func() error {
		s.estimator.sender.OnFeedback(feedback)
		return nil
	}); err != nil {
		return err
	}
	return s.update(now)
}

// update asks a sender-side estimator for its decision.
func (s *sender) update(now time.Duration) error {
	return s.estimator.do(now, func() error {
		control, err := s.estimator.sender.Update(now, estimators.PacerState{Queued: s.pacer.queued, InFlight: s.flight.inFlight})
		if err == nil {
			err = checkControl(control)
		}
		if err == nil {
			s.apply(now, control)
		}
		return err
	})
}

// apply is the one place where the bitrate limits act.
func (s *sender) apply(now time.Duration, control estimators.Control) {
	estimate := units.Rate(math.Round(float64(control.Target)))
	s.target, s.window = min(max(estimate, s.config.Min), s.config.Max), control.Window
	if n := len(s.estimates); n == 0 || s.estimates[n-1].Estimate != estimate {
		s.estimates = append(s.estimates, record.Estimate{Time: now, Estimate: estimate, Target: s.target})
	}
	pacing := control.Pacing
	if pacing <= 0 {
		pacing = defaultPacingFactor * s.target
	}
	s.pacer.setRate(now, max(pacing, units.Kbps))
	s.pacer.burst = control.Burst
	if control.Again > 0 {
		s.nextUpdate = min(s.nextUpdate, now+max(control.Again, time.Millisecond))
	}
	s.pacer.probes = append(s.pacer.probes, control.Probes...)
}
