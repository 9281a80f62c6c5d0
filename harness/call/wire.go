package call

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/pion/rtcp"
	"github.com/pion/rtp"
	"github.com/pion/webrtc/v4"

	"bwelab/estimators"
	"bwelab/internal/units"
)

// What the peers negotiate.
const (
	videoPayloadType  = 96
	repairPayloadType = 97 // RFC 4588 retransmissions, and padding
	audioPayloadType  = 111
	videoClockRate    = 90000
	audioClockRate    = 48000

	sendTimeExtension          = 1
	transportSequenceExtension = 2
)

// The sizes of a packet's parts.
const (
	udpIPSize     units.Bytes = 28
	srtpTagSize   units.Bytes = 16 // AES-GCM
	rtpHeaderSize units.Bytes = 24 // with both extensions
	overhead                  = udpIPSize + srtpTagSize + rtpHeaderSize
	// maxPayload keeps an RTP packet within libwebrtc's 1200 bytes, even as a retransmission.
	maxPayload = 1200 - rtpHeaderSize - 2
)

// abs-send-time counts 2^18 steps a second in 24 bits, so it wraps every 64 s.
const (
	sendTimeSteps = 1 << 18
	sendTimeWrap  = 64 * time.Second
)

// stream is one of the three RTP streams. Estimators see its number plus one as the SSRC, since pion's own SSRCs
// are random.
type stream int

const (
	videoStream stream = iota
	audioStream
	repairStream
)

var streamOf = [...]stream{
	estimators.Video:          videoStream,
	estimators.Audio:          audioStream,
	estimators.Retransmission: repairStream,
	estimators.Padding:        repairStream,
}

// outgoing is an RTP packet before it has its sequence numbers.
type outgoing struct {
	kind     estimators.Kind
	frame    int           // or -1
	captured time.Duration // which gives its RTP timestamp
	marker   bool
	payload  []byte
	queued   time.Duration
	repairs  *sentVideo // for a retransmission
}

func (o *outgoing) size() units.Bytes { return overhead + units.Bytes(len(o.payload)) }

// wire writes and reads the call's packets.
type wire interface {
	// write sends a packet. Sequence numbers are given here, so that what the pacer discards leaves no gap.
	write(now time.Duration, packet *outgoing, transportSequence int64) error
	read(now time.Duration, data []byte) (incoming, error)
	writeRTCP(rtcp.Packet) error
	videoSSRC() uint32
}

// rtpWire is the wire between two peers.
type rtpWire struct {
	video, audio *track
	receiver     *webrtc.PeerConnection

	sequences     [3]uint16 // the next of each stream
	header        rtp.Header
	extensions    [5]byte
	incoming      rtp.Packet
	lastTransport int64
}

func (w *rtpWire) videoSSRC() uint32 { return uint32(w.video.context.SSRC()) }

func (w *rtpWire) writeRTCP(message rtcp.Packet) error {
	return w.receiver.WriteRTCP([]rtcp.Packet{message})
}

func (w *rtpWire) write(now time.Duration, packet *outgoing, transportSequence int64) error {
	h, stream, context, clockRate := &w.header, streamOf[packet.kind], w.video.context, int64(videoClockRate)
	switch stream {
	case videoStream:
		h.PayloadType, h.SSRC = videoPayloadType, uint32(context.SSRC())
	case repairStream:
		h.PayloadType, h.SSRC = repairPayloadType, uint32(context.SSRCRetransmission())
	case audioStream:
		context, clockRate = w.audio.context, audioClockRate
		h.PayloadType, h.SSRC = audioPayloadType, uint32(context.SSRC())
	}
	h.Version, h.Marker = 2, packet.marker
	h.Timestamp = uint32(math.Round(packet.captured.Seconds() * float64(clockRate)))
	h.SequenceNumber = w.sequences[stream]
	w.sequences[stream]++
	payload := packet.payload
	h.Padding, h.PaddingSize = packet.kind == estimators.Padding, 0
	if h.Padding {
		// RTP allows 255 bytes of padding. Beyond that a probe carries filler, where libwebrtc repeats old video.
		h.PaddingSize = byte(min(len(payload), math.MaxUint8))
		payload = payload[h.PaddingSize:]
	}
	sendTime := uint32(now % sendTimeWrap * sendTimeSteps / time.Second)
	w.extensions = [5]byte{byte(sendTime >> 16), byte(sendTime >> 8), byte(sendTime), byte(transportSequence >> 8), byte(transportSequence)}
	if err := errors.Join(
		h.SetExtension(sendTimeExtension, w.extensions[:3]),
		h.SetExtension(transportSequenceExtension, w.extensions[3:]),
	); err != nil {
		return err
	}
	written, err := context.WriteStream().WriteRTP(h, payload)
	if err != nil {
		return fmt.Errorf("sending RTP: %w", err)
	}
	// pion reports no error when it has no way to send.
	if units.Bytes(written)+udpIPSize != packet.size() {
		return fmt.Errorf("sending RTP: pion wrote %d bytes of %d", written, packet.size()-udpIPSize)
	}
	return nil
}

// incoming is an RTP packet that has been read.
type incoming struct {
	estimators.Arrival
	captured time.Duration
	marker   bool
	payload  []byte
}

func (w *rtpWire) read(now time.Duration, data []byte) (incoming, error) {
	p := &w.incoming
	if err := p.Unmarshal(data); err != nil {
		return incoming{}, fmt.Errorf("reading RTP: %w", err)
	}
	sendTime, sequence := p.GetExtension(sendTimeExtension), p.GetExtension(transportSequenceExtension)
	if len(sendTime) != 3 || len(sequence) != 2 {
		return incoming{}, errors.New("reading RTP: a header extension is missing")
	}
	in := incoming{marker: p.Marker, payload: p.Payload}
	in.Size = udpIPSize + srtpTagSize + units.Bytes(len(data))
	in.HeaderSize, in.PayloadSize = rtpHeaderSize, units.Bytes(len(p.Payload))
	clockRate := time.Duration(videoClockRate)
	switch {
	case p.PayloadType == videoPayloadType:
		in.Kind = estimators.Video
	case p.PayloadType == audioPayloadType:
		in.Kind, clockRate = estimators.Audio, audioClockRate
	case p.Padding:
		in.Kind, in.PayloadSize, in.PaddingSize = estimators.Padding, 0, in.Size-overhead
	default:
		in.Kind = estimators.Retransmission
	}
	in.SSRC, in.Sequence, in.Arrived = uint32(streamOf[in.Kind])+1, p.SequenceNumber, now
	in.captured = time.Duration(p.Timestamp) * time.Second / clockRate
	w.lastTransport = unwrap(binary.BigEndian.Uint16(sequence), w.lastTransport)
	in.TransportSequence = w.lastTransport

	// An outage can outlast abs-send-time's wrap, but a packet is always sent soon after its timestamp.
	steps := int64(sendTime[0])<<16 | int64(sendTime[1])<<8 | int64(sendTime[2])
	in.Sent = time.Duration(steps) * time.Second / sendTimeSteps
	in.Sent += (in.captured - time.Second - in.Sent + sendTimeWrap).Truncate(sendTimeWrap)
	return in, nil
}

// unwrap is the number nearest to near whose low 16 bits are sequence.
func unwrap(sequence uint16, near int64) int64 {
	return near + int64(int16(sequence-uint16(near)))
}
