package wire

import (
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/internal/suggest"
	"osr/router"
)

// Options are what a request asks of osr, in its "osr" object or in headers.
type Options struct {
	Weights map[string]float64
	// Tag groups requests in the ledger.
	Tag string
	// Rules are the request's own. Where body and headers both set one, both apply.
	Rules []router.Rule
	// Toolbox, unless nil, says whether osr offers its own tools to the model.
	Toolbox *bool
	// WithSkill asks for the instructions of the best skill. MaxTools, unless 0, is how many of the request's tools to keep.
	WithSkill bool
	MaxTools  int
}

const longestTag = 100

// An option is a setting as it is spelt in the body and as a header.
type option struct{ key, header string }

var options = [...]option{
	{"weights", "X-OSR-Weights"},
	{"region", "X-OSR-Region"},
	{"max_cost_usd", "X-OSR-Max-Cost"},
	{"on_prem", "X-OSR-On-Prem"},
	{"tag", "X-OSR-Tag"},
	{"toolbox", "X-OSR-Toolbox"},
	{"with_skill", "X-OSR-With-Skill"},
	{"max_tools", "X-OSR-Max-Tools"},
}

// OptionKeys lists the keys of the "osr" object.
func OptionKeys() []string {
	keys := make([]string, len(options))
	for i, o := range options {
		keys[i] = o.key
	}
	return keys
}

// ReadHeaders takes in the X-OSR-* headers.
func (o *Options) ReadHeaders(header http.Header) error {
	for name, values := range header {
		if !strings.HasPrefix(name, "X-Osr-") {
			continue
		}
		for _, known := range options {
			canonical := http.CanonicalHeaderKey(known.header)
			if name == canonical {
				for _, value := range values {
					if err := o.set(known.key, known.header, headerValue(known.key, value)); err != nil {
						return err
					}
				}
			} else if known.key != "tag" && isNear(name, canonical) {
				// A misspelt restriction must not be ignored.
				return Invalid(name, "is not one of osr's headers; did you mean %q?", known.header)
			}
		}
	}
	return nil
}

// ParseOption checks an option that is written as its header would be, and returns it as JSON. param is its name for errors.
func ParseOption(key, param, text string) ([]byte, error) {
	value := headerValue(key, text)
	return []byte(value.Raw), new(Options).set(key, param, value)
}

func isNear(name, known string) bool {
	return strings.HasPrefix(name, known) || len(name) < 32 && levenshtein.ComputeDistance(name, known) <= 2
}

// headerValue turns a header into the JSON value that the body would hold.
func headerValue(key, text string) gjson.Result {
	scalar := func(s string) string {
		s = strings.TrimSpace(s)
		if n, err := strconv.ParseFloat(s, 64); err == nil && !math.IsNaN(n) && !math.IsInf(n, 0) {
			return strconv.FormatFloat(n, 'g', -1, 64)
		}
		return string(AppendString(nil, s))
	}
	items := strings.Split(text, ",")
	switch key {
	case "weights":
		for i, item := range items {
			name, value, _ := strings.Cut(item, "=")
			items[i] = string(AppendString(nil, strings.TrimSpace(name))) + ":" + scalar(value)
		}
		return gjson.Parse("{" + strings.Join(items, ",") + "}")
	case "region":
		for i, item := range items {
			items[i] = string(AppendString(nil, strings.TrimSpace(item)))
		}
		return gjson.Parse("[" + strings.Join(items, ",") + "]")
	case "tag":
		return gjson.ParseBytes(AppendString(nil, text))
	case "on_prem", "toolbox", "with_skill":
		if on, err := strconv.ParseBool(text); err == nil {
			return gjson.Parse(strconv.FormatBool(on))
		}
	}
	return gjson.Parse(scalar(text))
}

// ReadObject takes in an object of options: the body's, whose name is "osr", or a key's.
func (o *Options) ReadObject(name string, object gjson.Result) (err error) {
	if !object.IsObject() && object.Type != gjson.Null {
		return Invalid(name, "must be an object")
	}
	if object.IsObject() {
		object.ForEach(func(key, value gjson.Result) bool {
			err = o.set(key.Str, name+"."+key.Str, value)
			return err == nil
		})
	}
	return err
}

// set takes in one option; param is its name for errors, and for the rule that it makes.
func (o *Options) set(key, param string, value gjson.Result) error {
	if !slices.Contains(OptionKeys(), key) {
		return Invalid(param, "is not one of osr's options; %s", suggest.Fix(key, OptionKeys()))
	}
	if value.Type == gjson.Null {
		return nil
	}
	var require router.Requirement
	switch key {
	case "weights":
		return o.setWeights(param, value)
	case "tag":
		o.Tag = value.Str
		if value.Type != gjson.String || len(o.Tag) > longestTag || strings.ContainsFunc(o.Tag, unicode.IsControl) {
			return Invalid(param, "must be printable text of at most %d bytes", longestTag)
		}
		return nil
	case "toolbox":
		o.Toolbox = new(value.Bool())
		if !value.IsBool() {
			return Invalid(param, "must be true or false")
		}
		return nil
	case "with_skill":
		o.WithSkill = value.Bool()
		return Member{Name: param}.Expect(value.IsBool(), "true or false")
	case "max_tools":
		var err error
		o.MaxTools, err = Member{Name: param, Value: value}.WholeNumber(math.MaxInt16)
		return err
	case "region":
		for _, region := range value.Array() {
			require.Regions = append(require.Regions, region.Str)
		}
		if len(require.Regions) == 0 || slices.Contains(require.Regions, "") {
			return Invalid(param, `must name at least one region, such as "eu"`)
		}
	case "max_cost_usd":
		if value.Type != gjson.Number || value.Num < 0 {
			return Invalid(param, "must be a number of US dollars, 0 or more")
		}
		require.MaxCost = new(catalogue.USD(value.Num))
	case "on_prem":
		if !value.IsBool() {
			return Invalid(param, "must be true or false")
		}
		require.OnPrem = value.Bool()
		if !require.OnPrem {
			return nil // A request cannot loosen a rule.
		}
	}
	o.Rules = append(o.Rules, router.Rule{Name: param, Require: require})
	return nil
}

func (o *Options) setWeights(param string, weights gjson.Result) error {
	if !weights.IsObject() {
		return Invalid(param, `must be an object, such as {"quality": 1, "cost": 0.5}`)
	}
	if o.Weights == nil {
		o.Weights = map[string]float64{}
	}
	for name, value := range weights.Map() {
		if value.Type != gjson.Number {
			return Invalid(param, "must give %q a number", name)
		}
		o.Weights[name] = value.Num
		if _, err := router.DefaultWeights().With(map[string]float64{name: value.Num}); err != nil {
			return Invalid(param, "is not valid: %v", err)
		}
	}
	return nil
}
