package report

import (
	"cmp"
	"fmt"
	"slices"
)

// Search compares the ways to search, on rows with relevant documents.
type Search struct {
	// Embedder names the embedding model, and is "" if there was none.
	Embedder string `json:"embedding_model"`
	// Recall and NDCG are those of the routed choice, among all documents.
	Recall Number `json:"recall_at_5"`
	NDCG   Number `json:"ndcg_at_10"`
	// Methods has the figures among all documents, and Distracted those among a row's relevant ones and a few others.
	Methods    []Method `json:"methods"`
	Distracted []Method `json:"distractors"`
	// Agent is nil unless a model was given.
	Agent *Agent `json:"agent,omitempty"`
}

// A Method is how one way to search did.
type Method struct {
	Method      string `json:"method"`
	Distractors int    `json:"distractors,omitempty"`
	Recall      Number `json:"recall_at_5"`
	NDCG        Number `json:"ndcg_at_10"`
	// Tokens is the mean returned, and MS the median time.
	Tokens Number `json:"tokens"`
	MS     Number `json:"median_ms"`
}

func (s *Search) sections() []section {
	if s == nil {
		return nil
	}
	head := []string{"Method", "Recall at 5", "nDCG at 10", "Tokens", "Median time"}
	cells := func(m Method) []string {
		return []string{m.Method, Percent(m.Recall), Score(m.NDCG), fmt.Sprintf("%.0f", m.Tokens), fmt.Sprintf("%.1f ms", m.MS)}
	}
	whole := section{Title: "Search", Head: head, Lines: []string{"Embedding model: " + cmp.Or(s.Embedder, "none") + "."}}
	for _, m := range s.Methods {
		whole.Rows = append(whole.Rows, cells(m))
	}
	few := section{Title: "Search among fewer documents", Head: slices.Concat([]string{"Distractors"}, head)}
	for _, m := range s.Distracted {
		few.Rows = append(few.Rows, slices.Concat([]string{fmt.Sprint(m.Distractors)}, cells(m)))
	}
	return append([]section{whole, few}, s.Agent.sections()...)
}
