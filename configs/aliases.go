package configs

import (
	"slices"

	"osr/catalogue"
	"osr/router"
)

func (r *reader) aliases(c *Config, specs []aliasSpec) {
	observing := c.Default.Observe
	for _, policy := range c.Keys {
		observing = observing || policy.Observe
	}
	seen := map[string]int{}
	for _, spec := range specs {
		r.name(spec.place, "alias", "name", spec.Name, seen)
		r.known(spec.at("to"), "alias target", append(router.Presets(), c.EntryIDs()...), spec.To)
		alias := Alias{spec.Name, spec.To, c.model(spec.Name)}
		switch isRouted := slices.Contains(router.Presets(), spec.To); {
		case slices.Contains(router.Presets(), spec.Name):
			r.problem(spec.at("name"), "choose another name", "%q is osr's own name for routing", spec.Name)
		case observing && isRouted && (alias.Model == nil || c.Entry(alias.Model.ID) != alias.Model):
			r.problem(spec.at("name"), "add it to the catalogue",
				"observe mode serves the model that a client names, and no entry is %q", spec.Name)
		}
		c.Aliases = append(c.Aliases, alias)
	}
}

// model finds a model by the name that people call it: an entry's id, its
// provider's name for it, or a name in the built-in list.
func (c *Config) model(name string) *catalogue.Entry {
	if e := c.Entry(name); e != nil {
		return e
	}
	if i := slices.IndexFunc(c.Entries, func(e catalogue.Entry) bool { return e.Model == name }); i >= 0 {
		return &c.Entries[i]
	}
	if e, ok := c.Known.Find(name); ok {
		return &e
	}
	return nil
}

// modelID checks that id names an entry that osr can send a prompt to.
func (r *reader) modelID(c *Config, line int, id string) {
	if r.known(line, "entry", c.EntryIDs(), id) && c.Entry(id).Kind != catalogue.Model {
		r.problem(line, "name an entry of kind model", "%q is not a model", id)
	}
}
