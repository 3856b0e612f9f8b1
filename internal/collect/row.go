package collect

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"osr/catalogue"
	"osr/internal/suggest"
	"osr/internal/table"
	"osr/internal/wire"
	"osr/internal/wire/chat"
)

// A row is a prompt, with how to grade its answers and the outcomes so far.
type row struct {
	line int
	// raw is the row as it was given, and routed the same as a request that leaves the choice to osr.
	raw, routed []byte
	request     *wire.Request

	key    string
	header http.Header
	// options is the "osr" object that holds the row's own rules.
	options json.RawMessage
	never   []string
	// boundBy names the rules that applied to the request from which the row was exported.
	boundBy []string

	// The answer is held against answers, else pattern, else by the judge against reference.
	answers   []string
	pattern   *regexp.Regexp
	reference string

	outcomes map[string]any
}

// An outcome is what an entry did with a prompt, as "osr eval" and "osr train" read it.
type outcome struct {
	Score float64 `json:"score"`
	catalogue.Usage
}

func readRow(read table.Row, entries []string) (*row, error) {
	var fields struct {
		Key, Pattern, Reference string
		Headers                 map[string]string
		Never                   []string
		BoundBy                 []string `json:"bound_by"`
		Outcomes                map[string]any
	}
	if err := json.Unmarshal(read.JSON, &fields); err != nil {
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf(`%s cannot hold this %s; see "osr eval collect --help"`, strings.ToLower(mismatch.Field), mismatch.Value)
		}
		return nil, err
	}
	r := &row{
		line: read.Line, raw: read.JSON, key: fields.Key, header: http.Header{}, never: fields.Never, boundBy: fields.BoundBy,
		reference: fields.Reference, outcomes: map[string]any{},
	}
	maps.Copy(r.outcomes, fields.Outcomes)
	for _, name := range slices.Sorted(maps.Keys(fields.Headers)) {
		r.header.Add(name, fields.Headers[name])
	}
	for _, id := range slices.Concat(r.never, slices.Sorted(maps.Keys(r.outcomes))) {
		if !slices.Contains(entries, id) {
			return nil, fmt.Errorf("unknown entry %q; %s", id, suggest.Fix(id, entries))
		}
	}
	if kind := gjson.GetBytes(r.raw, "kind").String(); kind != "" && kind != string(catalogue.Model) {
		return nil, fmt.Errorf("only models can be run and graded; label a row of kind %.40q with expect, in another file", kind)
	}
	if err := r.readGrading(fields.Pattern); err != nil {
		return nil, err
	}
	return r, r.readRequest()
}

func (r *row) readGrading(pattern string) (err error) {
	for _, answer := range gjson.GetBytes(r.raw, "answer").Array() {
		if answer.Type == gjson.JSON || plain(answer.String()) == "" {
			return errors.New("answer must be a text, or a list of texts of which any is right")
		}
		r.answers = append(r.answers, plain(cmp.Or(answer.Str, answer.Raw)))
	}
	switch {
	case r.answers != nil && pattern != "", r.reference != "" && (r.answers != nil || pattern != ""):
		return errors.New("the row has more than one of answer, pattern and reference; keep one")
	case pattern != "":
		if r.pattern, err = regexp.Compile(pattern); err != nil {
			return fmt.Errorf("pattern is not valid: %w; write it in RE2's syntax", err)
		}
	}
	return nil
}

// readRequest makes the row ask for one plain answer, and gathers its rules, since a judge's call is bound by them too.
func (r *row) readRequest() (err error) {
	if r.routed, err = without(r.raw, "model", "stream", "stream_options", "n", "top", "outcomes"); err != nil {
		return err
	}
	if r.request, err = chat.ReadRow(r.routed, r.header); err != nil {
		return err
	}
	options := map[string]json.RawMessage{}
	for _, key := range wire.OptionKeys() {
		for _, value := range gjson.GetManyBytes(r.raw, key, "osr."+key) {
			if value.Type == gjson.Null || key == "weights" {
				continue
			}
			if options[key] != nil {
				return fmt.Errorf("the row has both %s and osr.%[1]s; keep one", key)
			}
			options[key] = json.RawMessage(value.Raw)
		}
	}
	r.options, err = json.Marshal(options)
	return err
}

func without(object []byte, fields ...string) (_ []byte, err error) {
	for i := 0; i < len(fields) && err == nil; i++ {
		object, err = sjson.DeleteBytes(object, fields[i])
	}
	return object, err
}

// lostRule says which rule the row has slipped, or "". An export has no headers, and its personal data is masked.
func (r *row) lostRule(applying []string) string {
	for _, rule := range r.boundBy {
		if !slices.Contains(applying, rule) {
			return fmt.Sprintf("the rule %s bound the original request, and does not match this row; take it out of bound_by to run the row without it", rule)
		}
	}
	return ""
}

func (r *row) needsJudge() bool { return r.answers == nil && r.pattern == nil }

// matches grades an answer to a row that needs no judge.
func (r *row) matches(answer string) bool {
	if r.pattern != nil {
		return r.pattern.MatchString(strings.TrimSpace(answer))
	}
	return slices.Contains(r.answers, plain(answer))
}

// plain drops what an exact match overlooks: letter case, spacing and a last full stop.
func plain(answer string) string {
	return strings.TrimSuffix(strings.ToLower(strings.Join(strings.Fields(answer), " ")), ".")
}

// conversation returns the messages as the judge is shown them.
func (r *row) conversation() string {
	var text strings.Builder
	for _, message := range r.request.Messages {
		fmt.Fprintf(&text, "%s: %s\n", message.Role, message.Text)
	}
	return text.String()
}

// result returns the row as one line with its outcomes, which take the place of any expect.
func (r *row) result() ([]byte, error) {
	line, err := without(r.raw, "expect")
	if err == nil {
		line, err = sjson.SetBytes(line, "outcomes", r.outcomes)
	}
	return []byte(gjson.GetBytes(line, "@ugly").Raw + "\n"), err
}
