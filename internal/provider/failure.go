package provider

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"osr/internal/wire"
)

// A Cause is why a call failed. Its value is what the ledger records.
type Cause string

// The causes of failure.
const (
	// Broken is a connection that could not be made or broke off.
	Broken Cause = "connection"
	// TimedOut is a deadline that passed.
	TimedOut Cause = "timeout"
	// Unavailable is a 5xx or 408.
	Unavailable Cause = "unavailable"
	// Throttled is a 429.
	Throttled Cause = "throttled"
	// Garbled is an answer that is none.
	Garbled Cause = "garbled"
	// Account is the operator's problem: a bad key, no credit, no such model, a wrong address.
	Account Cause = "account"
	// TooLong is a request beyond the model's context.
	TooLong Cause = "too_long"
	// Rejected is a request that no other entry would take either, or that a provider's safety filter refused.
	Rejected Cause = "rejected"
	// Unsupported is a setting that the model does not take, and that osr may leave out.
	Unsupported Cause = "unsupported_setting"
	// Abandoned is a call whose client hung up.
	Abandoned Cause = "hung_up"
)

// longestThrottle keeps a wild Retry-After from shutting an entry out until a restart.
const longestThrottle = time.Hour

// A Failure is a call that gave no whole answer.
type Failure struct {
	Cause Cause
	// Detail is in osr's own words. A provider's may quote the prompt or the key.
	Detail string
	// Billable says that the provider may charge for the call all the same.
	Billable   bool
	RetryAfter time.Duration
	// Reply is the provider's error, for when it goes to the client. It may be nil.
	Reply *wire.Error
	// Err is the underlying error, such as the network's, for the operator's log. It may be nil.
	Err error
}

func (f *Failure) Error() string { return f.Detail }

func (f *Failure) Unwrap() error { return f.Err }

// Final reports whether the failure ends the request, with no fallback.
func (f *Failure) Final() bool { return f.Cause == Rejected || f.Cause == Abandoned }

// Transient reports whether the same call might succeed a moment later.
func (f *Failure) Transient() bool {
	return f.Cause == Broken || f.Cause == Unavailable || f.Cause == Throttled
}

// EntrysFault reports whether the failure says that the entry is unwell, and not that the request was.
func (f *Failure) EntrysFault() bool {
	return !f.Final() && f.Cause != TooLong && f.Cause != Unsupported
}

// Providers agree on few codes, so some errors are known only by their words.
var (
	tooLong = regexp.MustCompile(`(?i)context[ _](length|window|size)|maximum (prompt|model) length|max_model_len|(prompt|input) is too long|` +
		`too many (input )?tokens|input token count.* exceeds|exceeds? .{0,30}token limit|reduce the length`)
	badAccount = regexp.MustCompile(`(?i)insufficient_quota|credit balance|API[ _]key[ _](not valid|invalid|expired)|valid API key`)
	noModel    = regexp.MustCompile(`(?i)model_not_found|DeploymentNotFound|model.{0,200}(not found|not exist)|no endpoints found|not_found_error`)
	moderated  = regexp.MustCompile(`(?i)moderation|flagged|content[ _](filter|policy)|safety`)
)

// Classify says what an error from the provider means. For an error that came
// under status 200, or within a stream, pass a status of 0.
func (e *Endpoint) Classify(status int, header http.Header, body []byte) *Failure {
	if key := e.key(); len(key) >= 8 {
		body = bytes.ReplaceAll(body, []byte(key), []byte("[key]"))
	}
	root := gjson.ParseBytes(body)
	if root.IsArray() {
		root = root.Get("0") // Gemini's wrapping.
	}
	detail := fmt.Sprintf("status %d", status)
	if status == 0 {
		status, detail = statusWithin(root), "an error in place of the answer"
	}
	f := &Failure{Cause: cause(status, body), Detail: detail, RetryAfter: RetryAfter(header), Reply: reply(status, root)}
	switch f.Cause {
	case Account:
		f.Detail += ": " + e.accountFix(status, body)
	case TooLong:
		f.Detail += ": the request is too long for it"
		f.Reply.Code, f.Reply.ProviderCode = wire.ContextLengthExceeded, ""
	}
	return f
}

// accountFix says what the operator should look at. Clients read it too, so it holds no address.
func (e *Endpoint) accountFix(status int, body []byte) string {
	denied := status == http.StatusUnauthorized || status == http.StatusForbidden
	switch {
	case denied && e.key() == "":
		return "osr sent no key, so give the provider an api_key_env"
	case denied:
		return "check the provider's key, and that it may use this model"
	case status == http.StatusNotFound && noModel.Match(body):
		return fmt.Sprintf("the provider has no model %q, so correct the entry's model", e.entry.Model)
	case status == http.StatusNotFound, status/100 == 3:
		return "check the provider's base_url, which usually ends in /v1, and the entry's model"
	}
	return "check the provider's key and credit"
}

func cause(status int, body []byte) Cause {
	switch {
	case status/100 == 4 && badAccount.Match(body):
		return Account
	case status == http.StatusTooManyRequests:
		return Throttled
	case status == http.StatusRequestEntityTooLarge, status != http.StatusUnauthorized && tooLong.Match(body):
		return TooLong
	case status >= 500, status == http.StatusRequestTimeout:
		return Unavailable
	case status == http.StatusForbidden && moderated.Match(body):
		return Rejected
	case status < 400, status == http.StatusUnauthorized, status == http.StatusPaymentRequired, status == http.StatusForbidden:
		return Account
	case status == http.StatusNotFound && (noModel.Match(body) || !gjson.GetBytes(body, "error.message").Exists()):
		return Account // A retired model, or a base_url that leads to no API.
	}
	return Rejected
}

// statusWithin finds the status that an error would have had, had it come in time.
func statusWithin(root gjson.Result) int {
	inner := root.Get("error")
	if !inner.IsObject() {
		inner = root
	}
	switch code, kind := inner.Get("code"), inner.Get("type").Str; {
	case code.Int() >= 400 && code.Int() < 600:
		return int(code.Int())
	case strings.Contains(kind+code.Str, "rate_limit"):
		return http.StatusTooManyRequests
	case kind == "invalid_request_error", strings.HasPrefix(code.Str, "content_"), strings.HasPrefix(code.Str, "invalid_"):
		return http.StatusBadRequest
	}
	return http.StatusBadGateway
}

// reply keeps the body of an error that has OpenAI's or Anthropic's shape, and the message of any.
func reply(status int, root gjson.Result) *wire.Error {
	message := cmp.Or(root.Get("error.message").Str, root.Get("error").Str, root.Get("message").Str, root.Get("detail").String())
	err := &wire.Error{
		Status: status, Code: wire.ProviderError, ProviderCode: root.Get("error.code").Str,
		Message: cmp.Or(message, fmt.Sprintf("the provider answered with status %d", status)),
	}
	if root.Get("error.message").Str != "" && gjson.Valid(root.Raw) {
		err.Body = []byte(root.Raw)
	}
	return err
}

// RetryAfter returns how long a response asks its client to wait, or 0.
func RetryAfter(header http.Header) time.Duration {
	var seconds float64
	text := header.Get("Retry-After")
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		seconds = ms / 1000
	} else if s, err := strconv.ParseFloat(text, 64); err == nil {
		seconds = s
	} else if at, err := http.ParseTime(text); err == nil {
		seconds = time.Until(at).Seconds()
	}
	if !(seconds > 0) {
		return 0
	}
	return time.Duration(min(seconds, longestThrottle.Seconds()) * float64(time.Second))
}
