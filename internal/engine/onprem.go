package engine

import (
	"slices"

	"osr/router"
)

// onPremRule names the rule that binds a request once a tool has shown it text that has to stay on the premises.
const onPremRule = "on-premises text was retrieved"

// stayOnPrem binds this call's own calls, and all that follows in its session.
func (t *toolCall) stayOnPrem() {
	t.session.bindOnPrem()
	t.query.Rules = t.session.query.Rules
}

func (p *plan) bindOnPrem() {
	if !p.isOnPrem() {
		p.query.Rules = append(slices.Clip(p.query.Rules), router.Rule{Name: onPremRule, Require: router.Requirement{OnPrem: true}})
	}
}

func (p *plan) isOnPrem() bool {
	return slices.ContainsFunc(p.query.Rules, func(r router.Rule) bool { return r.Name == onPremRule })
}
