package ledger

import "osr/catalogue"

// A Headline is the saving to lead with. It is net of failed requests and osr's own calls,
// and leaves out the requests that a rule moved.
type Headline struct {
	// Saved is negative for a loss.
	Saved catalogue.Money `json:"saved_usd"`
	Basis Basis           `json:"basis"`
	// Estimated says that unreported tokens or a guessed price went into it.
	Estimated bool `json:"estimated"`
}

// A Basis says what a Headline is measured against.
type Basis string

// The bases. A headline has the first of them for which there are requests.
const (
	// BasisKnown is the models that would otherwise have served.
	BasisKnown Basis = "known"
	// BasisCeiling is the catalogue's most expensive model, so the real saving is at most that much.
	BasisCeiling Basis = "ceiling"
	// BasisObserved is the models that clients named in observe mode, so the saving is what routing would have made.
	BasisObserved Basis = "observed"
	// BasisNone means that osr chose no model, and only its overhead counts.
	BasisNone Basis = "none"
)

func (s *Summary) headline(observed Group) Headline {
	overhead := s.Account(AccountOverhead)
	net := func(lead Group, basis Basis) Headline {
		return Headline{Saved: lead.Saved + overhead.Saved, Basis: basis, Estimated: lead.Estimated+overhead.Estimated > 0}
	}
	switch known, ceiling := s.Account(AccountKnown), s.Account(AccountCeiling); {
	case known.Requests > 0:
		return net(known, BasisKnown)
	case ceiling.Requests > 0:
		return net(ceiling, BasisCeiling)
	case observed.Requests > 0:
		return Headline{Saved: s.WouldSave - overhead.Cost, Basis: BasisObserved, Estimated: observed.Estimated+overhead.Estimated > 0}
	}
	return net(Group{}, BasisNone)
}
