package relevance

// The router's features carry a Prompt, and its learned state a Memory. Both of those types are public,
// and relevance is not. So they embed the types below, which have no exported field or method, and
// osr's own packages reach what they carry through the functions here.

// A PromptCarrier is embedded in learn.Features.
type PromptCarrier struct{ prompt *Prompt }

func (c *PromptCarrier) carriedPrompt() **Prompt { return &c.prompt }

type withPrompt interface{ carriedPrompt() **Prompt }

// PromptOf returns the prompt in features, or nil unless their request seeks a tool, skill or agent.
func PromptOf(features withPrompt) *Prompt { return *features.carriedPrompt() }

// Seeking returns a copy of features for a request that seeks a tool, skill or agent. Its grades teach relevance, and
// its predicted quality is only the chance that a call works, which the router multiplies by the chance of a fit.
func Seeking[F any, P interface {
	*F
	withPrompt
}](features P, prompt *Prompt) P {
	seeking := P(new(*features))
	*seeking.carriedPrompt() = prompt
	return seeking
}

// A MemoryCarrier is embedded in learn.State.
type MemoryCarrier struct{ memory Memory }

func (c *MemoryCarrier) carriedMemory() *Memory { return &c.memory }

// MemoryOf returns what a learned state knows about which tools, skills and agents fit which requests.
func MemoryOf(state interface{ carriedMemory() *Memory }) *Memory { return state.carriedMemory() }
