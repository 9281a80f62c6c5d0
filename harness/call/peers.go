package call

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/pion/dtls/v3"
	"github.com/pion/ice/v4"
	"github.com/pion/interceptor"
	"github.com/pion/logging"
	"github.com/pion/sdp/v3"
	"github.com/pion/transport/v5"
	"github.com/pion/webrtc/v4"
)

const (
	handshakeTimeout = 20 * time.Second
	receiveMTU       = 1500
)

// peers is a connected pair of PeerConnections.
type peers struct {
	wire    *rtpWire
	closers []io.Closer
}

// connect makes the two peers and takes them through ICE and DTLS. What they receive goes to the inbox.
func connect(senderSocket, receiverSocket net.PacketConn, inbox *inbox) (_ *peers, err error) {
	p := &peers{}
	defer func() {
		if err != nil {
			p.close()
			err = fmt.Errorf("connecting the peers: %w", err)
		}
	}()
	// One value for each end that connects, each track that is bound, and each stream that is tapped.
	const steps = 2 + 2 + 3
	done := make(chan struct{}, steps)
	sender, err := p.newPeer(senderSocket, done, &interceptor.Registry{})
	if err != nil {
		return nil, err
	}
	taps := &interceptor.Registry{}
	taps.Add(&tap{inbox: inbox, tapped: done})
	receiver, err := p.newPeer(receiverSocket, done, taps)
	if err != nil {
		return nil, err
	}
	p.wire = &rtpWire{
		video:    &track{kind: webrtc.RTPCodecTypeVideo, bound: done},
		audio:    &track{kind: webrtc.RTPCodecTypeAudio, bound: done},
		receiver: receiver,
	}
	videoSender, err := sender.AddTrack(p.wire.video)
	if err != nil {
		return nil, err
	}
	if _, err := sender.AddTrack(p.wire.audio); err != nil {
		return nil, err
	}
	if err := describe(sender, receiver, func() (webrtc.SessionDescription, error) { return sender.CreateOffer(nil) }); err != nil {
		return nil, err
	}
	if err := describe(receiver, sender, func() (webrtc.SessionDescription, error) { return receiver.CreateAnswer(nil) }); err != nil {
		return nil, err
	}
	timeout := time.After(handshakeTimeout)
	for range steps {
		select {
		case <-done:
		case <-timeout:
			return nil, errors.New("the handshake timed out")
		}
	}
	// All feedback is addressed to the video stream.
	go func() { _ = forward(videoSender.Read, rtcpArrived, inbox) }() // it ends when the peer closes
	return p, nil
}

func (p *peers) newPeer(socket net.PacketConn, connected chan<- struct{}, interceptors *interceptor.Registry) (*webrtc.PeerConnection, error) {
	media, err := newMediaEngine()
	if err != nil {
		return nil, err
	}
	quiet := &logging.DefaultLoggerFactory{Writer: io.Discard, DefaultLogLevel: logging.LogLevelDisabled}
	mux := ice.NewUDPMuxDefault(ice.UDPMuxParams{UDPConn: socket, Logger: quiet.NewLogger("mux")})
	p.closers = append(p.closers, mux)

	settings := webrtc.SettingEngine{LoggerFactory: quiet}
	settings.SetICEUDPMux(mux)
	settings.SetNet(noInterfaces{})
	settings.SetNetworkTypes([]webrtc.NetworkType{webrtc.NetworkTypeUDP4})
	settings.SetICEMulticastDNSMode(ice.MulticastDNSModeDisabled)
	// ICE would give up for good in a long outage, and its keep-alives would not be the driver's packets.
	settings.SetICETimeouts(0, 0, 0)
	settings.SetSRTPProtectionProfiles(dtls.SRTP_AEAD_AES_128_GCM)

	api := webrtc.NewAPI(webrtc.WithSettingEngine(settings), webrtc.WithMediaEngine(media), webrtc.WithInterceptorRegistry(interceptors))
	peer, err := api.NewPeerConnection(webrtc.Configuration{})
	if err != nil {
		return nil, err
	}
	p.closers = append(p.closers, peer)
	peer.OnConnectionStateChange(func(state webrtc.PeerConnectionState) {
		if state == webrtc.PeerConnectionStateConnected {
			connected <- struct{}{}
		}
	})
	return peer, nil
}

func newMediaEngine() (*webrtc.MediaEngine, error) {
	media := &webrtc.MediaEngine{}
	codec := func(kind webrtc.RTPCodecType, payloadType webrtc.PayloadType, capability webrtc.RTPCodecCapability) error {
		return media.RegisterCodec(webrtc.RTPCodecParameters{RTPCodecCapability: capability, PayloadType: payloadType}, kind)
	}
	video, audio := webrtc.RTPCodecTypeVideo, webrtc.RTPCodecTypeAudio
	errs := []error{
		codec(video, videoPayloadType, webrtc.RTPCodecCapability{MimeType: webrtc.MimeTypeVP8, ClockRate: videoClockRate}),
		codec(video, repairPayloadType, webrtc.RTPCodecCapability{
			MimeType: webrtc.MimeTypeRTX, ClockRate: videoClockRate, SDPFmtpLine: fmt.Sprint("apt=", videoPayloadType),
		}),
		codec(audio, audioPayloadType, webrtc.RTPCodecCapability{MimeType: webrtc.MimeTypeOpus, ClockRate: audioClockRate, Channels: 2}),
	}
	for _, kind := range []webrtc.RTPCodecType{video, audio} {
		// pion numbers extensions in this order, from 1.
		for _, uri := range []string{sdp.ABSSendTimeURI, sdp.TransportCCURI} {
			errs = append(errs, media.RegisterHeaderExtension(webrtc.RTPHeaderExtensionCapability{URI: uri}, kind))
		}
	}
	return media, errors.Join(errs...)
}

// describe gives one peer's description, with its candidates, to the other.
func describe(from, to *webrtc.PeerConnection, create func() (webrtc.SessionDescription, error)) error {
	description, err := create()
	if err != nil {
		return err
	}
	gathered := webrtc.GatheringCompletePromise(from)
	if err := from.SetLocalDescription(description); err != nil {
		return err
	}
	<-gathered
	return to.SetRemoteDescription(*from.LocalDescription())
}

func (p *peers) close() {
	for i := len(p.closers) - 1; i >= 0; i-- {
		_ = p.closers[i].Close() // the record is complete, whatever the peers think of parting
	}
}

// forward puts everything that read gives in the inbox, until it fails.
func forward(read func([]byte) (int, interceptor.Attributes, error), kind eventKind, inbox *inbox) error {
	buffer := make([]byte, receiveMTU)
	for {
		n, _, err := read(buffer)
		if err != nil {
			return err
		}
		inbox.put(event{kind: kind, data: bytes.Clone(buffer[:n])})
	}
}

// tap takes RTP packets as soon as they are decrypted. Above it, pion would hold a retransmission back until the
// next media packet, and hide padding.
type tap struct {
	interceptor.NoOp
	inbox  *inbox
	tapped chan<- struct{}
}

func (t *tap) NewInterceptor(string) (interceptor.Interceptor, error) { return t, nil }

// BindRemoteStream gives a reader that keeps the goroutine with which pion first reads the stream.
func (t *tap) BindRemoteStream(_ *interceptor.StreamInfo, stream interceptor.RTPReader) interceptor.RTPReader {
	return interceptor.RTPReaderFunc(func([]byte, interceptor.Attributes) (int, interceptor.Attributes, error) {
		select {
		case t.tapped <- struct{}{}:
		default:
		}
		read := func(buffer []byte) (int, interceptor.Attributes, error) { return stream.Read(buffer, nil) }
		return 0, nil, forward(read, rtpArrived, t.inbox)
	})
}

// track is a local track that lets the driver write whole RTP packets.
type track struct {
	kind    webrtc.RTPCodecType
	bound   chan<- struct{}
	context webrtc.TrackLocalContext
}

func (t *track) Bind(context webrtc.TrackLocalContext) (webrtc.RTPCodecParameters, error) {
	t.context = context
	t.bound <- struct{}{}
	return context.CodecParameters()[0], nil
}

func (*track) Unbind(webrtc.TrackLocalContext) error { return nil }
func (t *track) ID() string                          { return t.kind.String() }
func (*track) RID() string                           { return "" }
func (*track) StreamID() string                      { return "bwelab" }
func (t *track) Kind() webrtc.RTPCodecType           { return t.kind }

// noInterfaces keeps ICE away from the host's network: its only candidate is the backend's socket.
type noInterfaces struct{ transport.Net }

func (noInterfaces) Interfaces() ([]*transport.Interface, error) { return nil, nil }
