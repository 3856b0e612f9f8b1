package wire

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// An Error is a failure as a client is told of it.
type Error struct {
	Status  int
	Code    string
	Param   string // The field at fault, if any.
	Message string
	// RetryAfter is how long the client should wait, if that is known.
	RetryAfter time.Duration
	// Body, if set, is a provider's own error, to be passed on as it is.
	Body []byte
}

// StatusHungUp is recorded for a client that left before its answer. Nobody is sent it.
const StatusHungUp = 499

// Errorf returns an error with a status and a code.
func Errorf(status int, code, format string, args ...any) *Error {
	return &Error{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalid returns the error for a bad field, whose name starts the message.
func Invalid(param, format string, args ...any) *Error {
	message := param + " " + fmt.Sprintf(format, args...)
	return &Error{Status: http.StatusBadRequest, Code: "invalid_request", Param: param, Message: message}
}

func (e *Error) Error() string { return e.Message }

// JSON returns the error in OpenAI's shape.
func (e *Error) JSON() []byte {
	if e.Body != nil {
		return e.Body
	}
	kind := map[int]string{
		http.StatusUnauthorized:    "authentication_error",
		http.StatusForbidden:       "permission_error",
		http.StatusTooManyRequests: "rate_limit_error",
	}[e.Status]
	if e.Status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	fields := map[string]any{"message": e.Message, "type": cmp.Or(kind, "invalid_request_error"), "code": e.Code, "param": nil}
	if e.Param != "" {
		fields["param"] = e.Param
	}
	body, _ := json.Marshal(map[string]any{"error": fields}) // Strings always encode.
	return body
}
