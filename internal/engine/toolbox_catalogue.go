package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"osr/catalogue"
	"osr/configs"
	"osr/guard"
	"osr/internal/peer/agent"
	"osr/internal/search"
	"osr/internal/toolbox"
	"osr/internal/toolloop"
	"osr/internal/wire"
)

// These go by the file and not by what its peers offer at present, so that osr's list of tools stays fixed.
func hasPeers(c *configs.Config) bool { return len(c.Peers) > 0 }

// hasEntries does not count the built-in skill that corpora bring. It explains the tools, which a loop describes to its model anyway.
func hasEntries(c *configs.Config) bool {
	return len(c.Peers)+len(c.SkillFolders) > 0 ||
		slices.ContainsFunc(c.Entries, func(e catalogue.Entry) bool { return e.Kind == catalogue.Tool || e.Kind == catalogue.Agent })
}

func (t *toolCall) callEntry(ctx context.Context, args toolbox.CallArgs) (toolbox.Result, error) {
	item, err := t.setup.item(args.Name, catalogue.Tool, catalogue.Agent)
	if err != nil {
		return toolbox.Result{}, err
	}
	arguments, err := args.Object()
	if err != nil {
		return toolbox.Result{}, err
	}
	if item.Agent == nil {
		return t.useEntry(ctx, item, args.Task, arguments, (*entryCall).callTool)
	}
	var order toolbox.AgentArgs
	if err := toolbox.Agent().Decode([]byte(arguments), &order); err != nil {
		return toolbox.Result{}, err
	}
	if order.Cancel && order.Task == "" || !order.Cancel && order.Message == "" {
		return toolbox.Result{}, wire.Invalid("arguments", "must hold a message, or cancel and a task_id")
	}
	return t.useEntry(ctx, item, args.Task, arguments, (*entryCall).callAgent)
}

func (e *entryCall) callTool(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, e.item.Timeout)
	defer cancel()
	result, err := e.item.Server.Call(ctx, e.item.Name, []byte(e.arguments))
	e.result.Passages = []toolbox.Passage{{Source: e.item.ID, Text: result.Text}}
	if result.IsError {
		e.result.Failed = true
		e.result.Note("The tool reported an error.")
	}
	return err
}

func (e *entryCall) callAgent(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, e.item.Timeout)
	defer cancel()
	var order toolbox.AgentArgs
	if err := toolbox.Agent().Decode([]byte(e.arguments), &order); err != nil {
		return err
	}
	var reply agent.Reply
	if order.Cancel {
		reply, err = e.item.Agent.Cancel(ctx, order.Task)
	} else {
		reply, err = e.item.Agent.Send(ctx, agent.Thread{Context: order.Context, Task: order.Task}, order.Message, nil)
	}
	// The ids are the agent's words too.
	standing := wire.Object{}.Set("state", reply.State).Set("context_id", reply.Context).Set("task_id", reply.Task).JSON()
	e.result = toolbox.Result{Passages: []toolbox.Passage{{Source: e.item.ID, Text: string(standing) + "\n" + reply.Text}}, Failed: reply.Failed()}
	return err
}

// useSkill discloses a skill's instructions, or one of its files.
func (t *toolCall) useSkill(ctx context.Context, args toolbox.SkillArgs) (toolbox.Result, error) {
	item, err := t.setup.item(args.Name, catalogue.Skill)
	if err != nil {
		return toolbox.Result{}, err
	}
	return t.useEntry(ctx, item, args.Task, "{}", func(e *entryCall, _ context.Context) error {
		if args.File != "" {
			text, err := item.Skill.File(args.File)
			if err != nil {
				return wire.Errorf(wire.DocumentNotFound, "the file %.100q of %q cannot be read: %v", args.File, item.ID, err)
			}
			e.result.Passages = []toolbox.Passage{{Source: item.ID + "/" + args.File, Text: text}}
			return nil
		}
		// The operator has installed the instructions to be followed, so they are not marked as data.
		e.result.Note("%s\n", item.Skill.Instructions)
		if files := item.Skill.Files(); files != nil {
			e.result.Note("The skill's files, which this tool returns on request: %s", strings.Join(files, ", "))
		}
		return nil
	})
}

// findEntries ranks the tools, skills and agents for a task. It calls nothing, and so leaves no row.
func (t *toolCall) findEntries(_ context.Context, args toolbox.FindArgs) (r toolbox.Result, err error) {
	const mostFound = 20
	kinds := []catalogue.Kind{catalogue.Tool, catalogue.Skill, catalogue.Agent}
	if slices.Contains(kinds, args.Kind) {
		kinds = []catalogue.Kind{args.Kind}
	} else if args.Kind != "" {
		return r, wire.Invalid("kind", "must be tool, skill or agent")
	}
	x, err := t.planOwn(viewOf(search.Auto, args.Task, "task", guard.Text{Role: guard.User, Content: args.Task}), catalogue.Tool)
	if err == nil {
		err = x.admit()
	}
	if err != nil {
		return r, err
	}
	x.screen()
	if err := x.blocked(); err != nil {
		return r, err
	}

	var rules []string
	for _, kind := range kinds {
		decision := x.rankKind(kind, x.request, t.learner.State())
		for _, e := range fitting(decision, min(cmp.Or(max(args.Top, 0), fewTools), mostFound)) {
			r.Passages = append(r.Passages, toolbox.OfEntry(e, t.setup.listing.Item(e.ID) != nil))
		}
		for _, excluded := range decision.Excluded {
			rules = append(rules, excluded.Rule)
		}
	}
	if r.Passages == nil {
		r.Note("Nothing fits this task.")
	} else {
		prefix := ""
		if t.session.inLoop {
			prefix = toolloop.Prefix
		}
		r.Note("The best of each kind come first. Use %[1]scall for a tool or an agent, and %[1]sskill for a skill.", prefix)
	}
	slices.Sort(rules)
	if rules != nil {
		r.Note("Some entries are ruled out for this request, by: %s.", strings.Join(slices.Compact(rules), ", "))
	}
	if unheard := t.setup.listing.Unheard; unheard != nil {
		r.Note("These servers have not yet listed their tools: %s.", strings.Join(unheard, ", "))
	}
	return r, nil
}
