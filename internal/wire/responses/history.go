package responses

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"osr/internal/wire"
)

// A record is what osr holds under the id of a response or of one of its items, so that a later
// request can refer to it: items, and the id of the response before them. It may be stored in the database.
const recordVersion = 1

// NotHeld returns the error for an id under which osr holds nothing.
func NotHeld(param, id string) error {
	return wire.Errorf(wire.PreviousResponseNotFound,
		"%s refers to %.100q, which is not held for this key: it has expired, or was not stored; send the whole conversation as input", param, id).At(param)
}

// Expand returns the request's body with all that it refers to, and that lookup finds, written into its input.
// If nothing is, it returns "". A previous_response_id that is left in the body is a provider's to know.
func Expand(r *wire.Request, limit int, lookup func(id string) (data string, err error)) (string, error) {
	items, isChanged := inputOf(r.Body), false
	size := len(r.Body)
	held := func(id string) (items []string, previous string, err error) {
		data, err := lookup(id)
		size += len(data)
		if size > limit {
			return nil, "", wire.Errorf(wire.RequestTooLarge,
				"the conversation is larger than %d bytes; start a new one, or raise limits.max_body_mib", limit)
		}
		if gjson.Get(data, "version").Int() != recordVersion {
			return nil, "", err
		}
		isChanged, items = true, []string{}
		for _, item := range wire.Items(gjson.Get(data, "items")) {
			items = append(items, item.Raw)
		}
		return items, gjson.Get(data, "previous").Str, nil
	}

	for i, raw := range items {
		if item := gjson.Parse(raw); kindOf(item) == "item_reference" {
			found, _, err := held(item.Get("id").Str)
			if err != nil {
				return "", err
			}
			if len(found) != 1 {
				return "", NotHeld(fmt.Sprintf("input[%d]", i), item.Get("id").Str)
			}
			items[i] = found[0]
		}
	}
	turns, previous := [][]string{items}, r.Previous
	for previous != "" {
		earlier, before, err := held(previous)
		if err != nil {
			return "", err
		}
		if earlier == nil {
			break
		}
		turns, previous = append(turns, earlier), before
	}
	if !isChanged {
		return "", nil
	}
	slices.Reverse(turns)
	body := wire.Remove(wire.SetRaw(r.Body, "input", wire.Array(slices.Concat(turns...))), "previous_response_id")
	if previous != "" {
		body = wire.SetString(body, "previous_response_id", previous)
	}
	return body, nil
}

// inputOf returns a request's input as items.
func inputOf(body string) []string {
	input := gjson.Get(body, "input")
	if input.Type == gjson.String {
		return []string{`{"role":"user","content":` + input.Raw + `}`}
	}
	var items []string
	for _, item := range wire.Items(input) {
		items = append(items, item.Raw)
	}
	return items
}

// Records returns, by id, what to hold of an answer, given as the client got it: whole, or as its stream's last event.
// That is each item of the output and, if withTurn, the whole turn. It is nothing if the request forbids storing.
func Records(r *wire.Request, answer []byte, withTurn bool) map[string]string {
	if gjson.Get(r.Body, "store").Type == gjson.False {
		return nil
	}
	response := gjson.ParseBytes(answer)
	if inner := response.Get("response"); inner.IsObject() {
		response = inner
	}
	record := func(previous string, items ...string) string {
		return fmt.Sprintf(`{"version":%d,"previous":%s,"items":%s}`, recordVersion, wire.AppendString(nil, previous), wire.Array(items))
	}
	records := map[string]string{}
	var output []string
	for _, item := range wire.Items(response.Get("output")) {
		output = append(output, item.Raw)
		if item.Get("id").Str != "" {
			records[item.Get("id").Str] = record("", item.Raw)
		}
	}
	if id := response.Get("id").Str; withTurn && id != "" {
		input := inputOf(r.Body)
		records[id] = record(r.Sent.Previous, append(input[len(input)-len(inputOf(r.Sent.Body)):], output...)...)
	}
	return records
}
