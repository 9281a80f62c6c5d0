package call

import (
	"bytes"
	"encoding/binary"
	"net"
	"sync"
	"testing/synctest"
	"time"

	"bwelab/harness/traffic"
	"bwelab/internal/units"
	"bwelab/record"
	"bwelab/shaper"
)

// Virtual runs a call in virtual time over the exact link model. Encoding takes no time, and the same config
// always gives the same record.
func Virtual(config Config) (call *record.Call, err error) {
	inBubble(func() {
		config := config.withFlows()
		network := newVirtualNetwork(config, &bubbleClock{timer: time.NewTimer(0)})
		call, err = network.record(config, network)
	})
	return call, err
}

// record runs a call over n, or over a network that wraps it, and adds the cross traffic.
func (n *virtualNetwork) record(config *Config, over Network) (*record.Call, error) {
	call, err := run(config, over)
	if err == nil {
		call.Traffic = n.trafficPackets(config)
	}
	return call, err
}

// virtualNetwork moves packets only inside Wait, one at a time, and lets pion finish with each before the next.
type virtualNetwork struct {
	paths   [2]*shaper.Path // forward and back
	lanes   []lane          // two for each flow: the way it sends, then the way of its feedback
	delayed []*lane         // those with extra delay
	sources []traffic.Source
	numbers []int // of the sources' flows
	clock
}

// clock is virtual time.
type clock interface {
	Start() error
	Now() time.Duration
	sleep(until time.Duration, wake <-chan struct{}) (woken bool)
}

// lane is one direction of one flow: a path that all share, and then any delay of its own.
type lane struct {
	path, delay *shaper.Path
	deliver     func(shaper.Packet)
}

func newVirtualNetwork(config *Config, clock clock) *virtualNetwork {
	n := &virtualNetwork{clock: clock, lanes: make([]lane, 2*len(config.flows))}
	n.paths[0] = shaper.NewPath(config.Forward, config.Link, config.Seed)
	n.paths[1] = shaper.NewPath(config.Return, config.Link.Return(config.Forward), config.Seed+1)
	for number := range config.flows {
		flow := &config.flows[number]
		there, back := &n.lanes[2*number], &n.lanes[2*number+1]
		if there.path, back.path = n.paths[0], n.paths[1]; flow.Reverse {
			there.path, back.path = back.path, there.path
		}
		if flow.ExtraDelay > 0 {
			for _, each := range []*lane{there, back} {
				each.delay = shaper.NewDelayLine(nil, shaper.Config{Delay: flow.ExtraDelay}, 0)
				n.delayed = append(n.delayed, each)
			}
		}
		if flow.own == nil {
			n.addSource(number, flow, config.Seed+uint64(number))
		}
	}
	return n
}

func (n *virtualNetwork) send(lane int, size units.Bytes, data []byte) {
	n.lanes[lane].path.Send(n.Now(), shaper.Packet{Flow: lane, Size: size, Data: data})
}

// addSource connects cross traffic. A packet's data is its number.
func (n *virtualNetwork) addSource(number int, flow *flowConfig, seed uint64) {
	there, back := 2*number, 2*number+1
	source := traffic.New(&flow.Flow, flow.load, seed, func(packet traffic.Packet) {
		lane := there
		if packet.Ack {
			lane = back
		}
		n.send(lane, packet.Size, binary.BigEndian.AppendUint64(nil, uint64(packet.Number)))
	})
	deliver := func(packet shaper.Packet) {
		source.Receive(n.Now(), traffic.Packet{Number: int(binary.BigEndian.Uint64(packet.Data)), Ack: packet.Flow == back})
	}
	n.lanes[there].deliver, n.lanes[back].deliver = deliver, deliver
	n.sources, n.numbers = append(n.sources, source), append(n.numbers, number)
}

func (n *virtualNetwork) trafficPackets(config *Config) (packets []record.Packet) {
	for i, source := range n.sources {
		for _, packet := range source.Packets() {
			packet.Flow, packet.Propagation = n.numbers[i], config.propagation(n.numbers[i], packet.Sent)
			packets = append(packets, packet)
		}
	}
	return packets
}

func (n *virtualNetwork) Sockets(flow int) (sender, receiver net.PacketConn) {
	// These addresses are reserved for documentation, and no packet leaves the process.
	near := newVirtualSocket(n, net.IPv4(192, 0, 2, 1), 2*flow)
	far := newVirtualSocket(n, net.IPv4(192, 0, 2, 2), 2*flow+1)
	near.peer, far.peer = far, near
	for _, socket := range []*virtualSocket{near, far} {
		n.lanes[socket.lane].deliver = func(packet shaper.Packet) {
			socket.peer.deliver(packet.Data)
			synctest.Wait()
		}
	}
	return near, far
}

func (n *virtualNetwork) Go(work func()) { work() }

func (n *virtualNetwork) Wait(deadline time.Duration, wake <-chan struct{}) {
	for len(wake) == 0 {
		due, path, source := n.next()
		if woken := n.sleep(min(due, deadline), wake); woken || due > deadline {
			return
		}
		now := n.Now()
		if source != nil {
			source.Advance(now)
		} else if packet, ok := path.Receive(now); ok {
			if lane := &n.lanes[packet.Flow]; lane.delay != nil && lane.delay != path {
				lane.delay.Send(now, packet)
			} else {
				lane.deliver(packet)
			}
		}
	}
	<-wake
}

// next finds what is due first: a source or, if that is nil, a path.
func (n *virtualNetwork) next() (due time.Duration, path *shaper.Path, source traffic.Source) {
	due, path = n.paths[0].Next(), n.paths[0]
	if t := n.paths[1].Next(); t < due {
		due, path = t, n.paths[1]
	}
	for _, lane := range n.delayed {
		if t := lane.delay.Next(); t < due {
			due, path = t, lane.delay
		}
	}
	for _, each := range n.sources {
		if t := each.Next(); t < due {
			due, source = t, each
		}
	}
	return due, path, source
}

// virtualSocket is a net.PacketConn with one peer.
type virtualSocket struct {
	network *virtualNetwork
	address *net.UDPAddr
	lane    int // towards the peer
	peer    *virtualSocket

	arrived   chan []byte
	closed    chan struct{}
	closeOnce sync.Once
}

func newVirtualSocket(network *virtualNetwork, ip net.IP, lane int) *virtualSocket {
	const handshakeBacklog = 64 // datagrams
	return &virtualSocket{
		network: network, address: &net.UDPAddr{IP: ip, Port: 5000}, lane: lane,
		arrived: make(chan []byte, handshakeBacklog), closed: make(chan struct{}),
	}
}

// WriteTo sends RTP and RTCP, which only the driver writes, over the link. ICE and DTLS go straight across.
func (s *virtualSocket) WriteTo(data []byte, _ net.Addr) (int, error) {
	data = bytes.Clone(data)
	if isRTP := data[0]>>6 == 2; isRTP { // RFC 7983
		s.network.send(s.lane, udpIPSize+units.Bytes(len(data)), data)
	} else {
		s.peer.deliver(data)
	}
	return len(data), nil
}

func (s *virtualSocket) deliver(data []byte) {
	select {
	case s.arrived <- data:
	case <-s.closed:
	}
}

func (s *virtualSocket) ReadFrom(buffer []byte) (int, net.Addr, error) {
	select {
	case data := <-s.arrived:
		return copy(buffer, data), s.peer.address, nil
	case <-s.closed:
		return 0, nil, net.ErrClosed
	}
}

func (s *virtualSocket) Close() error {
	s.closeOnce.Do(func() { close(s.closed) })
	return nil
}

func (s *virtualSocket) LocalAddr() net.Addr            { return s.address }
func (*virtualSocket) SetDeadline(time.Time) error      { return nil }
func (*virtualSocket) SetReadDeadline(time.Time) error  { return nil }
func (*virtualSocket) SetWriteDeadline(time.Time) error { return nil }
