package wire

import "net/http"

// A Code names a kind of failure. Clients act on it and the ledger records it, so a code
// never changes. docs/openapi.yaml describes each.
type Code string

// The codes of errors that a client is sent.
const (
	InvalidJSON              Code = "invalid_json"
	InvalidRequest           Code = "invalid_request"
	GuardBlocked             Code = "guard_blocked"
	ContextLengthExceeded    Code = "context_length_exceeded"
	UnsupportedRequest       Code = "unsupported_request"
	PreviousResponseNotFound Code = "previous_response_not_found"
	ProviderError            Code = "provider_error"
	InvalidAPIKey            Code = "invalid_api_key"
	AdminKeyRequired         Code = "admin_key_required"
	ForeignHost              Code = "foreign_host"
	ForeignOrigin            Code = "foreign_origin"
	RuleViolation            Code = "rule_violation"
	UnknownURL               Code = "unknown_url"
	ModelNotFound            Code = "model_not_found"
	RequestNotFound          Code = "request_not_found"
	CorpusNotFound           Code = "corpus_not_found"
	DocumentNotFound         Code = "document_not_found"
	MethodNotAllowed         Code = "method_not_allowed"
	NothingToGrade           Code = "nothing_to_grade"
	RequestTooLarge          Code = "request_too_large"
	UnsupportedEncoding      Code = "unsupported_encoding"
	CallInterrupted          Code = "call_interrupted"
	BudgetExceeded           Code = "budget_exceeded"
	RateLimitExceeded        Code = "rate_limit_exceeded"
	InternalError            Code = "internal_error"
	StreamInterrupted        Code = "stream_interrupted"
	NoEntryAvailable         Code = "no_entry_available"
	LedgerUnavailable        Code = "ledger_unavailable"
	Overloaded               Code = "overloaded"
)

// The codes of failures that are told only in words, as a tool's result or a decision's refusal.
const (
	ToolNotFound   Code = "tool_not_found"
	EntryNotFound  Code = "entry_not_found"
	ResultNotFound Code = "result_not_found"
	NothingFits    Code = "nothing_fits"
)

// The codes of requests that nobody is left to answer. Only the ledger has them.
const (
	ClientHungUp Code = "client_hung_up"
	Interrupted  Code = "interrupted"
)

// StatusHungUp is recorded for a client that left before its answer.
const StatusHungUp = 499

// Status returns the HTTP status that goes with the code. A provider's own error keeps the provider's.
func (c Code) Status() int {
	switch c {
	case InvalidJSON, InvalidRequest, GuardBlocked, ContextLengthExceeded, UnsupportedRequest, PreviousResponseNotFound, ProviderError:
		return http.StatusBadRequest
	case InvalidAPIKey:
		return http.StatusUnauthorized
	case AdminKeyRequired, ForeignHost, ForeignOrigin, RuleViolation:
		return http.StatusForbidden
	case UnknownURL, ModelNotFound, RequestNotFound, CorpusNotFound, DocumentNotFound, ToolNotFound, EntryNotFound, ResultNotFound, NothingFits:
		return http.StatusNotFound
	case MethodNotAllowed:
		return http.StatusMethodNotAllowed
	case NothingToGrade:
		return http.StatusConflict
	case RequestTooLarge:
		return http.StatusRequestEntityTooLarge
	case UnsupportedEncoding:
		return http.StatusUnsupportedMediaType
	case CallInterrupted:
		return http.StatusFailedDependency // Not a 5xx, which SDKs would send again by themselves.
	case BudgetExceeded, RateLimitExceeded:
		return http.StatusTooManyRequests
	case ClientHungUp:
		return StatusHungUp
	case StreamInterrupted:
		return http.StatusBadGateway
	case NoEntryAvailable, LedgerUnavailable, Overloaded:
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}
