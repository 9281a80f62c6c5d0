package call

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"bwelab/record"
	"bwelab/shaper/kernel"
)

// RealTime runs a call over real UDP sockets, on the tc or packet backend. If the machine could not keep up there
// is no record, and the error is a kernel.ErrOverloaded. The process must be one that may call kernel.Open.
func RealTime(config Config, backend string) (*record.Call, error) {
	flows := config.withFlows()
	if slices.ContainsFunc(flows.flows, func(f flowConfig) bool { return f.own == nil || f.ExtraDelay > 0 }) {
		return nil, errors.New("only the virtual backend carries cross traffic and extra delay")
	}
	link, err := kernel.Open(backend,
		kernel.Direction{Trace: config.Forward, Config: config.Link, Seed: config.Seed},
		kernel.Direction{Trace: config.Return, Config: config.Link.Return(config.Forward), Seed: config.Seed + 1})
	if err != nil {
		return nil, err
	}
	network, err := newRealNetwork(link, flows)
	if err != nil {
		return nil, errors.Join(err, link.Close())
	}
	call, err := run(flows, network)
	if err := cmp.Or(err, network.close(), link.Close()); err != nil {
		return nil, err
	}
	return call, nil
}

// The standard that the peers are held to. The link has its own.
const (
	peerLate  = 5 * time.Millisecond
	peerLimit = 100 * time.Millisecond
	// frameLimit is the most from capture to the end of encoding. A few frames may take over one frame's time.
	frameLimit = 250 * time.Millisecond
	// encodeBacklog is far more frames than frameLimit allows to wait.
	encodeBacklog = 256
)

// realNetwork is the wall clock and a kernel link. It watches everything that virtual time takes to be instant.
type realNetwork struct {
	link    *kernel.Link
	sockets []*realSocket // each flow's sender, then its receiver

	alarm  *kernel.Alarm
	awoke  time.Duration // when the driver should last have woken
	driver kernel.Watch

	works   chan func()
	working sync.WaitGroup
	frames  kernel.Watch
}

func newRealNetwork(link *kernel.Link, config *Config) (_ *realNetwork, err error) {
	frameTime := time.Duration(float64(time.Second) / config.FrameRate).Round(time.Millisecond)
	n := &realNetwork{
		link:   link,
		driver: kernel.Watch{Events: "steps of the peers", Late: peerLate, Limit: peerLimit},
		frames: kernel.Watch{Events: "encoded frames", Late: frameTime, Limit: max(frameLimit, 2*frameTime)},
		works:  make(chan func(), encodeBacklog),
	}
	if n.alarm, err = kernel.NewAlarm(); err != nil {
		return nil, err
	}
	for number, flow := range config.flows {
		sender := kernel.Near
		if flow.Reverse {
			sender = kernel.Far
		}
		for _, side := range []kernel.Side{sender, sender.Other()} {
			socket, err := newRealSocket(link, side, firstPort+uint16(number))
			if err != nil {
				_ = n.close()
				return nil, err
			}
			n.sockets = append(n.sockets, socket)
		}
	}
	n.working.Go(func() {
		for work := range n.works {
			work()
		}
	})
	return n, nil
}

func (n *realNetwork) Sockets(flow int) (sender, receiver net.PacketConn) {
	return n.sockets[2*flow], n.sockets[2*flow+1]
}

func (n *realNetwork) Start() error {
	n.link.Start()
	return nil
}

func (n *realNetwork) Now() time.Duration { return n.link.Now() }

func (n *realNetwork) Wait(deadline time.Duration, wake <-chan struct{}) {
	now := n.Now()
	n.driver.Add(now - n.awoke)
	n.awoke = now
	if now >= deadline {
		return
	}
	n.alarm.Set(deadline - now)
	select {
	case <-wake:
	case <-n.alarm.C:
	}
	n.awoke = min(n.Now(), deadline)
}

func (n *realNetwork) Go(work func()) {
	due := n.awoke
	n.works <- func() {
		work()
		n.frames.Add(n.Now() - due)
	}
}

// close waits for the encoder, and says whether the peers kept time.
func (n *realNetwork) close() error {
	close(n.works)
	n.working.Wait()
	err := cmp.Or(n.frames.Err(), n.driver.Err(), n.alarm.Close())
	for _, socket := range n.sockets {
		err = cmp.Or(err, socket.Close())
	}
	return err
}

// realSocket is a UDP socket with one peer, which watches how long packets wait to be read.
type realSocket struct {
	// Only these methods are offered, or pion would read past the watch with UDPConn's others.
	net.PacketConn
	conn *kernel.Conn
	peer net.Addr

	mutex   sync.Mutex
	reads   kernel.Watch
	closed  bool
	verdict error
}

const firstPort = 5000

func newRealSocket(link *kernel.Link, side kernel.Side, port uint16) (*realSocket, error) {
	conn, err := link.Listen(side, port)
	if err != nil {
		return nil, err
	}
	return &realSocket{
		PacketConn: conn, conn: conn,
		peer:  net.UDPAddrFromAddrPort(netip.AddrPortFrom(side.Other().Addr(), port)),
		reads: kernel.Watch{Events: "reads of a packet", Late: peerLate, Limit: peerLimit},
	}, nil
}

func (s *realSocket) ReadFrom(buffer []byte) (int, net.Addr, error) {
	n, arrived, err := s.conn.ReadStamped(buffer)
	if err != nil {
		return 0, nil, err
	}
	if isRTP := n > 0 && buffer[0]>>6 == 2; isRTP { // RFC 7983; the handshake may take its time
		s.mutex.Lock()
		s.reads.Add(time.Since(arrived))
		s.mutex.Unlock()
	}
	return n, s.peer, nil
}

// Close gives the socket's verdict on the call, each time it is called.
func (s *realSocket) Close() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.closed {
		s.closed, s.verdict = true, cmp.Or(s.conn.Err(), s.reads.Err(), s.conn.Close())
	}
	return s.verdict
}
