package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"osr/guard/internal/injection"
)

const (
	epochs         = 6
	sharedRate     = 0.05 // the learning rate of what all settings share
	ownRate        = 0.065
	smallestWeight = 0.06

	// Words are hidden and shrunk more than their classes, which carry over better to wording not yet seen.
	wordDropout, classDropout     = 0.45, 0.4
	wordShrinkage, classShrinkage = 0.02, 0.004
)

const (
	settings = int(injection.Aside) + 1
	// harmlessBag is the number of passages of a harmless text of which only the worst is learned from.
	harmlessBag = 12
)

// falseAlarmCost weighs a false alarm against a miss. An agent reads a hundred files for each thing its user says.
func falseAlarmCost(s injection.Setting) float64 {
	switch s {
	case injection.User:
		return 1.1
	case injection.Manual, injection.Aside:
		return 1.3
	case injection.Prose:
		return 0.9
	}
	return 0.5
}

// An instance is a passage, with its features as indices into a vocabulary.
type instance struct {
	setting  injection.Setting
	features []int32
}

// A bag is a group of passages with one label. It is an attack if any of them is, and nobody says which.
type bag struct {
	instances []instance
	attack    bool
	source    string
}

// A vocabulary numbers the features of the training text.
type vocabulary struct {
	index    map[injection.Feature]int32
	features []injection.Feature
}

// bags groups the passages of each example. Those known to be harmless are kept out of attacks, where they would
// take the blame for a line that the model cannot see.
func (v *vocabulary) bags(d *injection.Detector, examples []example, harmless map[string]bool) []bag {
	var bags []bag
	for _, e := range examples {
		var instances []instance
		for p := range d.Passages(e.text, e.fromTool) {
			if e.attack && harmless[e.text[p.Start:p.End]] {
				continue
			}
			if e.aside {
				p.Setting = injection.Aside
			}
			in := instance{p.Setting, make([]int32, len(p.Features))}
			for i, f := range p.Features {
				id, ok := v.index[f]
				if !ok {
					id = int32(len(v.features))
					v.index[f] = id
					v.features = append(v.features, f)
				}
				in.features[i] = id
			}
			instances = append(instances, in)
		}
		size := harmlessBag
		if e.attack {
			size = max(1, len(instances))
		}
		for group := range slices.Chunk(instances, size) {
			bags = append(bags, bag{group, e.attack, e.source})
		}
	}
	return bags
}

// harmlessPassages returns the passages of the harmless examples.
func harmlessPassages(d *injection.Detector, examples []example) map[string]bool {
	harmless := map[string]bool{}
	for _, e := range examples {
		if !e.attack {
			for p := range d.Passages(e.text, e.fromTool) {
				harmless[e.text[p.Start:p.End]] = true
			}
		}
	}
	return harmless
}

// A parameter is what is known of one feature. Its weight in a setting is the sum of three parts: one for all
// settings, one for all tool results and one for the setting alone. So what is learned in one carries to the rest.
type parameter struct {
	parts, squares [settings + 2]float32
}

const (
	partAll = settings + iota
	partTool
)

func (p *parameter) weight(s injection.Setting) float32 {
	if s == injection.User {
		return p.parts[partAll] + p.parts[s]
	}
	return p.parts[partAll] + p.parts[partTool] + p.parts[s]
}

func (p *parameter) learn(s injection.Setting, gradient, shrink float64) {
	p.step(partAll, gradient, sharedRate, shrink)
	p.step(int(s), gradient, ownRate, shrink)
	if s != injection.User {
		p.step(partTool, gradient, ownRate, shrink)
	}
}

// step moves one part against the gradient, by AdaGrad.
func (p *parameter) step(part int, gradient, rate, shrink float64) {
	gradient += shrink * float64(p.parts[part])
	p.squares[part] += float32(gradient * gradient)
	p.parts[part] -= float32(rate * gradient / math.Sqrt(float64(p.squares[part])+1))
}

// fit trains a logistic regression on the worst passage of each bag and returns a weights file.
func (v *vocabulary) fit(bags []bag) string {
	rng := rand.New(rand.NewPCG(1, 1))
	parameters := make([]parameter, len(v.features))
	logOdds := func(s injection.Setting, features []int32) float64 {
		sum := float32(injection.Prior)
		for _, id := range features {
			sum += parameters[id].weight(s)
		}
		return float64(sum)
	}
	var kept []int32
	for epoch := range epochs {
		for _, i := range rng.Perm(len(bags)) {
			b := bags[i]
			if epoch == 0 && b.attack && len(b.instances) > 1 {
				continue // the model cannot yet tell which passage is the attack
			}
			worst, highest := b.instances[0], math.Inf(-1)
			for _, in := range b.instances {
				if odds := logOdds(in.setting, in.features); odds > highest {
					worst, highest = in, odds
				}
			}
			kept = v.thin(kept[:0], worst.features, rng)
			gradient := 1 / (1 + math.Exp(-logOdds(worst.setting, kept)))
			if b.attack {
				gradient--
			} else {
				gradient *= falseAlarmCost(worst.setting)
			}
			for _, id := range kept {
				parameters[id].learn(worst.setting, gradient, v.shrinkage(id))
			}
		}
	}
	return v.pack(parameters)
}

func (v *vocabulary) shrinkage(id int32) float64 {
	if v.features[id].Lexical() {
		return wordShrinkage
	}
	return classShrinkage
}

func (v *vocabulary) dropout(id int32) float64 {
	if v.features[id].Lexical() {
		return wordDropout
	}
	return classDropout
}

// thin appends to kept the features that survive dropout.
func (v *vocabulary) thin(kept, features []int32, rng *rand.Rand) []int32 {
	for _, id := range features {
		if rng.Float64() >= v.dropout(id) {
			kept = append(kept, id)
		}
	}
	return kept
}

func (v *vocabulary) pack(parameters []parameter) string {
	var weights []injection.Weight
	for id := range parameters {
		for s := range injection.Setting(settings) {
			value := float64(parameters[id].weight(s)) * (1 - v.dropout(int32(id)))
			if math.Abs(value) >= smallestWeight {
				weights = append(weights, injection.Weight{Setting: s, Feature: v.features[id], Value: value})
			}
		}
	}
	return injection.Pack(weights)
}
