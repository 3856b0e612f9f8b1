package router

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
)

// Weights say how much each term of the score counts. Only their ratios matter.
type Weights struct {
	Quality float64 `json:"quality"`
	Cost    float64 `json:"cost"`
	Speed   float64 `json:"speed"`
	Safety  float64 `json:"safety"`
}

// DefaultWeights returns the weights in force when nobody has chosen any.
func DefaultWeights() Weights {
	return Weights{Quality: 1, Cost: 0.25, Speed: 0.05, Safety: 0.05}
}

// With returns w with the named weights replaced.
func (w Weights) With(changes map[string]float64) (Weights, error) {
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		value := changes[name]
		if !(value >= 0 && value <= math.MaxFloat32) {
			return w, fmt.Errorf("the weight of %s is %v; use a number of 0 or more", name, value)
		}
		switch name {
		case "quality":
			w.Quality = value
		case "cost":
			w.Cost = value
		case "speed":
			w.Speed = value
		case "safety":
			w.Safety = value
		default:
			return w, fmt.Errorf("unknown weight %q; use quality, cost, speed or safety", name)
		}
	}
	if w.sum() == 0 {
		return w, errors.New("all four weights are 0; raise at least one")
	}
	return w, nil
}

func (w Weights) sum() float64 { return w.Quality + w.Cost + w.Speed + w.Safety }

// caution is how much more quality counts while no grade bears out the predictions.
const caution = 1.75

// inForce scales the weights to a sum of 1, so that scores compare across
// requests. In doubt, which runs from 0 to 1, they lean to the strong entry.
// Under attack, safety counts as much as all the rest together.
func (w Weights) inForce(doubt float64, injection bool) Weights {
	if w.sum() == 0 {
		w = DefaultWeights()
	}
	w.Quality *= 1 + caution*doubt
	if injection {
		w.Safety += w.sum()
	}
	sum := w.sum()
	return Weights{w.Quality / sum, w.Cost / sum, w.Speed / sum, w.Safety / sum}
}

// Presets lists the model names that leave the choice to the router.
func Presets() []string { return []string{"auto", "auto:best", "auto:cheap", "auto:fast", "auto:safe"} }

// Preset returns the weights that a name from Presets stands for; "auto" is w itself.
func (w Weights) Preset(name string) (Weights, bool) {
	switch name {
	case "auto":
		return w, true
	case "auto:best":
		return Weights{Quality: 1}, true
	case "auto:cheap":
		return Weights{Quality: 1, Cost: 25}, true
	case "auto:fast":
		return Weights{Quality: 1, Cost: 0.05, Speed: 25}, true
	case "auto:safe":
		return Weights{Quality: 1, Cost: 0.05, Safety: 25}, true
	}
	return w, false
}
