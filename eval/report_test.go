package eval

import (
	"encoding/xml"
	"fmt"
	"strings"
	"testing"
)

// awkward holds markup for a page, a pull request and a terminal, as an id, a tag and a prompt that is missed.
func awkward(t *testing.T, gate Gate) *Result {
	const text = `<b>x</b> | [a](http://b) @all \u001b[2J\u202e ]]>\n# y`
	return evaluate(t, sensible, mixed()+fmt.Sprintf(`{"id": "%s", "prompt": "%[1]s", "tags": ["%[1]s"], "expect": ["big"]}`, text), gate)
}

func TestUsersTextStaysText(t *testing.T) {
	tests := []struct {
		format, shown string
		banned        []string
	}{
		{"text", "<b>x</b> | [a](http://b) @all", nil},
		{"html", "&lt;b&gt;x&lt;/b&gt;", []string{"<b>", "<script", "src=", "href="}},
		{"junit", "&lt;b&gt;x&lt;/b&gt;", []string{"<b>", "]]>"}},
		{"markdown", `&lt;b&gt;x&lt;/b&gt; \| \[a\]`, []string{"<b>", "@all", "http://"}},
	}
	result := awkward(t, Gate{})
	for _, tt := range tests {
		report := written(t, result, tt.format)
		if !strings.Contains(report, tt.shown) {
			t.Errorf("the %s report lacks %q:\n%s", tt.format, tt.shown, report)
		}
		for _, banned := range append(tt.banned, "\x1b", "\u202e", "\n# y") {
			if strings.Contains(report, banned) {
				t.Errorf("the %s report holds %q", tt.format, banned)
			}
		}
	}
}

func TestJUnitFailsOnlyWithTheGate(t *testing.T) {
	for limit, want := range map[float64]int{0.9: 0, 1: 2} {
		var report struct {
			Tests    int        `xml:"tests,attr"`
			Failures []struct{} `xml:"testsuite>testcase>failure"`
		}
		err := xml.Unmarshal([]byte(written(t, awkward(t, Gate{MinAccuracy: &limit}), "junit")), &report)
		if err != nil || report.Tests != 23 || len(report.Failures) != want {
			t.Errorf("at %v, %d of %d cases fail, %v; want %d of 23", limit, len(report.Failures), report.Tests, err, want)
		}
	}
}

func TestThePageDrawsTheCurve(t *testing.T) {
	free := `{"prompt": "easy", "outcomes": {"small": {"score": 0}, "big": {"score": 0}}}`
	for _, rows := range []string{mixed(), scored("easy", 1, 1), free} {
		page := written(t, evaluate(t, sensible, rows, Gate{}), "html")
		if strings.Count(page, "<polyline") != 2 || !strings.Contains(page, "osr as configured") || strings.Contains(page, "NaN") || strings.Contains(page, "Inf") {
			t.Errorf("the page is:\n%s", page)
		}
	}
}
