package call

import (
	"encoding/binary"
	"time"

	"github.com/pion/rtcp"

	"bwelab/estimators"
	"bwelab/internal/units"
	"bwelab/record"
	"bwelab/shaper"
)

// srtcpIndexSize is what SRTCP adds to a message beside its tag (RFC 3711, section 3.4).
const srtcpIndexSize units.Bytes = 4

// Bare gives the record that Virtual gives, several times faster, for training by trial and error. The two ends meet on
// the link without peers, so nothing is laid out as RTP or encrypted. It takes only an estimators.Sender.
func Bare(config Config) (*record.Call, error) {
	whole := config.withFlows()
	network := bareNetwork{newVirtualNetwork(whole, new(steppedClock))}
	return network.record(whole, network)
}

type bareNetwork struct{ *virtualNetwork }

func (n bareNetwork) connect(flow int, inbox *inbox) wire {
	w := &bareWire{network: n.virtualNetwork, lane: 2 * flow}
	n.lanes[w.lane].deliver = func(packet shaper.Packet) { inbox.put(event{kind: rtpArrived, data: packet.Data}) }
	n.lanes[w.lane+1].deliver = func(packet shaper.Packet) { inbox.put(event{kind: rtcpArrived, data: packet.Data}) }
	return w
}

// steppedClock moves only when it is told to.
type steppedClock time.Duration

func (*steppedClock) Start() error         { return nil }
func (c *steppedClock) Now() time.Duration { return time.Duration(*c) }

func (c *steppedClock) sleep(until time.Duration, _ <-chan struct{}) bool {
	*c = max(*c, steppedClock(until))
	return false
}

// bareWire keeps the packets that are under way, and sends only their numbers.
type bareWire struct {
	network   *virtualNetwork
	lane      int
	sequences [3]uint16 // the next of each stream
	underWay  []incoming
	numbers   []byte
}

func (*bareWire) videoSSRC() uint32 { return uint32(videoStream) + 1 }

func (w *bareWire) write(_ time.Duration, packet *outgoing, transportSequence int64) error {
	sequence := &w.sequences[streamOf[packet.kind]]
	w.underWay = append(w.underWay, incoming{
		Arrival:  estimators.Arrival{Kind: packet.kind, Sequence: *sequence, TransportSequence: transportSequence, Size: packet.size()},
		captured: packet.captured, marker: packet.marker, payload: packet.payload,
	})
	*sequence++
	w.numbers = binary.BigEndian.AppendUint32(w.numbers, uint32(transportSequence))
	w.network.send(w.lane, packet.size(), w.numbers[len(w.numbers)-4:])
	return nil
}

// read counts on the link to keep the order.
func (w *bareWire) read(_ time.Duration, data []byte) (incoming, error) {
	w.underWay = w.underWay[int64(binary.BigEndian.Uint32(data))-w.underWay[0].TransportSequence:]
	return w.underWay[0], nil
}

func (w *bareWire) writeRTCP(message rtcp.Packet) error {
	data, err := message.Marshal()
	if err == nil {
		w.network.send(w.lane+1, udpIPSize+srtpTagSize+srtcpIndexSize+units.Bytes(len(data)), data)
	}
	return err
}
