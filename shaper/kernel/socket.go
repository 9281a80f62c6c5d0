package kernel

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// socketBuffer is what each socket asks for. Without privileges the kernel grants no more than net.core.rmem_max.
const socketBuffer = 8 << 20

// packetSocket opens a socket for whole frames on a device. It receives those of the protocol, or none for 0.
func packetSocket(ns *namespace, device int, protocol uint16) (fd int, err error) {
	err = ns.do(func() (err error) {
		fd, err = unix.Socket(unix.AF_PACKET, unix.SOCK_RAW|unix.SOCK_CLOEXEC, 0)
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("opening a packet socket (kernel module af_packet): %w", err)
	}
	networkOrder := binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, protocol))
	if err = errors.Join(tune(fd), unix.Bind(fd, &unix.SockaddrLinklayer{Ifindex: device, Protocol: networkOrder})); err != nil {
		unix.Close(fd)
		return 0, fmt.Errorf("setting up a packet socket: %w", err)
	}
	return fd, nil
}

// tune enlarges a socket's buffers and has the kernel stamp each packet with its time of arrival.
func tune(fd int) error {
	for forced, capped := range map[int]int{unix.SO_RCVBUFFORCE: unix.SO_RCVBUF, unix.SO_SNDBUFFORCE: unix.SO_SNDBUF} {
		if unix.SetsockoptInt(fd, unix.SOL_SOCKET, forced, socketBuffer) != nil {
			if err := unix.SetsockoptInt(fd, unix.SOL_SOCKET, capped, socketBuffer); err != nil {
				return err
			}
		}
	}
	return unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TIMESTAMPNS, 1)
}

// stamp is the control message that carries a packet's time of arrival.
type stamp struct {
	unix.Cmsghdr
	time unix.Timespec
}

// receive takes one packet from a tuned socket without waiting, and without allocating.
func receive(fd int, buffer []byte) (n int, arrived time.Time, err error) {
	var s stamp
	vector := unix.Iovec{Base: &buffer[0]}
	vector.SetLen(len(buffer))
	message := unix.Msghdr{Iov: &vector, Iovlen: 1, Control: (*byte)(unsafe.Pointer(&s))}
	message.SetControllen(int(unsafe.Sizeof(s)))
	size, _, errno := unix.RawSyscall(unix.SYS_RECVMSG, uintptr(fd), uintptr(unsafe.Pointer(&message)), unix.MSG_DONTWAIT)
	if errno != 0 {
		return 0, time.Time{}, errno
	}
	// The stamp is by the wall clock, which may be set; only its age is trusted.
	now := time.Now()
	age := max(now.Sub(time.Unix(s.time.Unix())), 0)
	return int(size), now.Add(-age), nil
}

// overflows counts the packets that a socket dropped because they were not read in time.
func overflows(fd int) int {
	var info [unix.SK_MEMINFO_VARS]uint32
	size := uint32(unsafe.Sizeof(info))
	// It fails only on a closed socket.
	_, _, _ = unix.Syscall6(unix.SYS_GETSOCKOPT, uintptr(fd), unix.SOL_SOCKET, unix.SO_MEMINFO,
		uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(&size)), 0)
	return int(info[unix.SK_MEMINFO_DROPS])
}

// Conn is a UDP socket on one side of a link.
type Conn struct {
	*net.UDPConn
	raw syscall.RawConn
}

// Listen opens a UDP socket on the side's host. The caller closes it.
func (l *Link) Listen(side Side, port uint16) (*Conn, error) {
	c := &Conn{}
	err := l.Do(side, func() (err error) {
		c.UDPConn, err = net.ListenUDP("udp4", net.UDPAddrFromAddrPort(netip.AddrPortFrom(side.Addr(), port)))
		return err
	})
	if err != nil {
		return nil, err
	}
	var tuning error
	if c.raw, err = c.SyscallConn(); err == nil {
		err = c.raw.Control(func(fd uintptr) { tuning = tune(int(fd)) })
	}
	if err = errors.Join(err, tuning); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// ReadStamped waits for a datagram, and also says when the kernel received it. Past the deadline it still gives those
// that are waiting, so that a reader that was held up loses none.
func (c *Conn) ReadStamped(buffer []byte) (n int, arrived time.Time, err error) {
	read := func(fd uintptr) bool {
		n, arrived, err = receive(int(fd), buffer)
		return !errors.Is(err, unix.EAGAIN)
	}
	stopped := c.raw.Read(read)
	if errors.Is(stopped, os.ErrDeadlineExceeded) && c.raw.Control(func(fd uintptr) { read(fd) }) == nil && err == nil {
		stopped = nil
	}
	if stopped != nil {
		return 0, time.Time{}, stopped
	}
	return n, arrived, err
}

// Err is an ErrOverloaded if the socket has dropped packets. Ask before closing it.
func (c *Conn) Err() error {
	var dropped int
	if err := c.raw.Control(func(fd uintptr) { dropped = overflows(int(fd)) }); err != nil {
		return err
	}
	return overflowError(dropped)
}

func overflowError(dropped int) error {
	if dropped == 0 {
		return nil
	}
	return fmt.Errorf("%w: a socket dropped %d packets", ErrOverloaded, dropped)
}
