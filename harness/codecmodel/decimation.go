package codecmodel

// decimation is how libvpx thins out frames while its buffer is low: it drops up to three in a row, and gives each of
// the others a larger budget.
type decimation struct {
	drops int // between two frames that are encoded
	left  int // of those, before the next
}

// next says whether to drop a frame, with a buffer of so many seconds.
func (d *decimation) next(buffer float64, key bool) (drop bool) {
	most := 0
	switch {
	case buffer > bufferLow:
		d.drops = min(max(d.drops-1, 0), 1)
	case buffer > bufferLow*2/3:
		d.drops = min(d.drops, 1)
	case buffer < bufferLow/8:
		most = 3
	case buffer < bufferLow/4:
		most = 2
	default:
		most = 1
	}
	if d.drops < most {
		d.drops++
	}
	if drop = !key && d.drops > 0 && d.left > 0; drop {
		d.left--
	} else {
		d.left = d.drops
	}
	return drop
}

// boost is the factor on a frame's budget.
func (d *decimation) boost() float64 { return [...]float64{1, 1.5, 1.25, 1.25}[d.drops] }
