package engine

import (
	"fmt"
	"slices"

	"osr/catalogue"
	"osr/internal/provider"
	"osr/internal/wire"
)

// lacks says why an entry cannot serve the request whatever the rules allow, or returns "".
func (p *plan) lacks(e *catalogue.Entry) string {
	named := p.setup.entries[p.query.Named]
	switch {
	case e.Kind == catalogue.Embedding && named != nil:
		if e != named && (e.Model != named.Model || !slices.Contains(named.Fallbacks, e.ID)) {
			return fmt.Sprintf("its vectors would not compare with those of %q", named.ID)
		}
	case e.Kind == catalogue.Agent:
		return p.lostOnAgent(e)
	case e.Kind != catalogue.Model:
	case p.holder.Entry != "" && (e.Provider != p.holder.Provider || named == nil && e.ID != p.holder.Entry):
		return fmt.Sprintf("only %q can read the earlier turns of this conversation", p.holder.Entry)
	case p.thorough:
		if err := p.lostOn(e); err != nil {
			return err.Error()
		}
	}
	return ""
}

// lostOn names what the request would lose on its way to a model.
func (p *plan) lostOn(e *catalogue.Entry) error {
	if e == nil || e.Kind != catalogue.Model {
		return nil
	}
	api := provider.APIFor(e, p.request.Request)
	if api == wire.Chat && p.request.API == wire.Chat {
		return provider.Lost(p.setup.Config, e, p.request.Body)
	}
	return p.request.Lost(api)
}

// checkOneEmbedding refuses to choose among embedding models, since vectors compare only within one.
func (s *Setup) checkOneEmbedding() error {
	var ids, models []string
	for _, e := range s.Config.Entries {
		if e.Kind == catalogue.Embedding {
			ids, models = append(ids, e.ID), append(models, e.Model)
		}
	}
	if len(slices.Compact(models)) > 1 {
		return wire.Invalid("model", "must be one of %q: osr never chooses between embedding models, whose vectors do not compare", ids)
	}
	return nil
}
