package tide

import (
	_ "embed"
	"encoding/binary"
	"fmt"
	"sync"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
)

// Action scales each of the rules. Its values are logarithms.
type Action [actions]float32

const (
	targetGain = iota
	pacingGain
	windowGain
	growthGain
	hasteGain // how sharply the target answers a backlog or a stall
	actions
)

// Least and Most bound an Action, so that no policy can flood a link or wholly stop a call.
var (
	Least = Action{-4, -1.2, -2, -2, -2.5}
	Most  = Action{1.5, 1.2, 1.5, 1.2, 1.2}
)

// Policy decides after each feedback message, and while feedback is late. The time is in seconds.
type Policy interface {
	Decide(now float64, observation *Observation) Action
}

const hidden = 64

// Sizes are those of a Network's layers, from its input on.
var Sizes = []int{Features, hidden, hidden, actions}

// Network is a perceptron with a ReLU after each layer but the last. It holds each layer's weights, with a row for each
// output, and then its biases.
type Network []float32

// weights is the trained Network, in little-endian order. internal/tidetrain writes it.
//
//go:embed weights.bin
var weights []byte

var trained = sync.OnceValues(func() (Network, error) { return ReadNetwork(weights) })

// ReadNetwork takes the content of a weights file.
func ReadNetwork(data []byte) (Network, error) {
	var count int
	for i, out := range Sizes[1:] {
		count += out * (Sizes[i] + 1)
	}
	network := make(Network, count)
	if len(data) != binary.Size(network) {
		return nil, fmt.Errorf("tide's weights are %d bytes, and not the %d that its network needs", len(data), binary.Size(network))
	}
	_, err := binary.Decode(data, binary.LittleEndian, []float32(network))
	return network, err
}

// Decide implements Policy.
func (n Network) Decide(_ float64, observation *Observation) Action {
	var buffers [2][hidden]float32
	x := observation[:]
	for i, out := range Sizes[1:] {
		if i > 0 {
			for k := range x {
				x[k] = max(x[k], 0)
			}
		}
		y, size := buffers[i%2][:out], out*len(x)
		copy(y, n[size:])
		blas32.Gemv(blas.NoTrans, 1, blas32.General{Rows: out, Cols: len(x), Stride: len(x), Data: n[:size]},
			blas32.Vector{N: len(x), Inc: 1, Data: x}, 1, blas32.Vector{N: out, Inc: 1, Data: y})
		x, n = y, n[size+out:]
	}
	return Action(x)
}
