package tide

import "errors"

// Params are what a suite can change.
type Params struct {
	Caution float64 `yaml:"caution" json:"caution" doc:"How much QoE is given up for fewer freezes. At 0 the policy is as it was trained."`
}

// Validate implements the check that estimators.Definition describes.
func (p *Params) Validate() error {
	if !(p.Caution >= 0 && p.Caution <= 2) {
		return errors.New("caution must be from 0 to 2")
	}
	return nil
}

// Of the changes tried on training links, these two cost the least QoE for each freeze that they saved.
const (
	// The target forgoes this much of a rise over the usual capacity: a picture freezes when large frames meet a dip.
	peakRestraint = 0.9
	// The window opens faster, so that the link is not left idle as it recovers.
	extraGrowth = 0.25
)

// cautious is a policy that freezes less than the one that it wraps.
type cautious struct {
	Policy
	caution float32
}

func (c cautious) Decide(now float64, observation *Observation) Action {
	action := c.Policy.Decide(now, observation)
	action[targetGain] -= c.caution * peakRestraint * max(0, observation.rise())
	action[growthGain] += c.caution * extraGrowth
	return action
}
