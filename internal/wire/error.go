package wire

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"osr/internal/sse"
)

// An Error is a failure as a client is told of it.
type Error struct {
	Status  int
	Code    Code
	Param   string // The field at fault, if any.
	Message string
	// ProviderCode, if set, is sent in place of Code. It may quote the user, so it is never recorded.
	ProviderCode string
	// RetryAfter is how long the client should wait, if that is known.
	RetryAfter time.Duration
	// Body, if set, is a provider's own error, passed on as it is to a client of the same shape of errors.
	Body []byte
}

// Errorf returns an error with a code and its status. The message names the cause, and then what to do.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Status: code.Status(), Code: code, Message: fmt.Sprintf(format, args...)}
}

// At names the field at fault, and returns e.
func (e *Error) At(param string) *Error {
	e.Param = param
	return e
}

// After says how long the client should wait, and returns e.
func (e *Error) After(wait time.Duration) *Error {
	e.RetryAfter = wait
	return e
}

// Internal returns what a client is told of a fault of osr's own, once that has been logged.
func Internal() *Error {
	return Errorf(InternalError, "osr failed; try again, or ask its operator, whose log has the cause")
}

// Invalid returns the error for a bad field, whose name starts the message.
func Invalid(param, format string, args ...any) *Error {
	return Errorf(InvalidRequest, "%s %s", param, fmt.Sprintf(format, args...)).At(param)
}

func (e *Error) Error() string { return e.Message }

// JSON returns the error in the shape of an API.
func (e *Error) JSON(api API) []byte {
	if isAnthropics := gjson.GetBytes(e.Body, "type").Str == "error"; e.Body != nil && isAnthropics == (api == Messages) {
		return e.Body
	}
	return e.object(api).JSON()
}

// Event returns the event that ends a stream with the error, and makes SDKs raise. sent is how many came before it.
func (e *Error) Event(api API, sent int) sse.Event {
	switch api {
	case Responses:
		// The API defines the flat fields, and SDKs look for the nested ones.
		event := e.object(api)
		maps.Copy(event, Object{"type": "error", "sequence_number": sent, "code": e.sentCode(), "message": e.Message, "param": nil})
		return sse.Event{Name: "error", Data: event.JSON()}
	case Messages:
		return sse.Event{Name: "error", Data: pretty.Ugly(e.JSON(api))}
	}
	return sse.Event{Data: pretty.Ugly(e.JSON(api))}
}

func (e *Error) sentCode() string { return cmp.Or(e.ProviderCode, string(e.Code)) }

func (e *Error) object(api API) Object {
	fields := Object{"message": e.Message, "type": e.kind(api), "code": e.sentCode(), "param": nil}.Set("param", e.Param)
	if api == Messages {
		return Object{"type": "error", "error": fields}
	}
	return Object{"error": fields}
}

func (e *Error) kind(api API) string {
	switch isAnthropics := api == Messages; {
	case e.Status == http.StatusUnauthorized:
		return "authentication_error"
	case e.Status == http.StatusForbidden:
		return "permission_error"
	case e.Status == http.StatusTooManyRequests:
		return "rate_limit_error"
	case e.Status == http.StatusNotFound && isAnthropics:
		return "not_found_error"
	case e.Status == http.StatusRequestEntityTooLarge && isAnthropics:
		return "request_too_large"
	case e.Status >= http.StatusInternalServerError && isAnthropics:
		return "api_error"
	case e.Status >= http.StatusInternalServerError:
		return "server_error"
	}
	return "invalid_request_error"
}
