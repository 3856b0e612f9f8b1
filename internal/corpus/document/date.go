package document

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Day is a date as 2006-01-02, so that days compare as strings do. "" is no day.
type Day string

// DayOf returns the day of t in UTC.
func DayOf(t time.Time) Day { return Day(t.UTC().Format(time.DateOnly)) }

// ParseDay reads a day that a user gave. It may be empty, and may carry a time, which is dropped.
func ParseDay(text string) (Day, error) {
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if t, err := time.Parse(layout, text); err == nil {
			return Day(t.Format(time.DateOnly)), nil
		}
	}
	if text == "" {
		return "", nil
	}
	return "", fmt.Errorf("%.40q is not a date; write it as 2026-01-31", text)
}

const (
	// A date line counts only near the top, where it speaks of the whole document.
	headSize, headLines = 8 << 10, 20
	monthName           = `(\pL{3,10})\.?`
	dayNumber           = `(\d\d?)(?:st|nd|rd|th|er)?`
	yearNumber          = `((?:19|20)\d\d)`
)

// months has each month's names in English, German, French, Spanish, Italian, Portuguese and Dutch.
var months = [12]string{
	"jan january januar jänner janv janvier ene enero gennaio janeiro januari",
	"feb february februar févr février febrero febbraio fev fevereiro februari",
	"mar march mär mrz märz mars marzo março mrt maart",
	"apr april avr avril abr abril aprile",
	"may mai mayo maggio maio mei",
	"jun june juni juin junio giugno junho",
	"jul july juli juil juillet julio luglio julho",
	"aug august août agosto augustus",
	"sep sept september septembre septiembre settembre setembro",
	"oct october okt oktober octobre octubre ottobre outubro",
	"nov november novembre noviembre novembro",
	"dec december dez dezember déc décembre dic diciembre dicembre dezembro",
}

var (
	dateLabel = regexp.MustCompile(`(?i)^[\W_]*(?:last[ _-]?)?(?:pub_?date|date|dated|published|posted|created|sent|updated|modified|lastmod|` +
		`datum|erstellt|veröffentlicht|aktualisiert|publié|fecha)(?:[ _-]?(?:on|at))?[*_"']*\s*[:= ]`)
	dateInHTML = regexp.MustCompile(`(?i)<meta\b[^>]*(?:date|published_time)[^>]*>|<time\b[^>]*>`)

	yearFirst  = regexp.MustCompile(`(?:^|\D)` + yearNumber + `[-/._年](\d\d?)[-/._月](\d\d?)(?:\D|$)`)
	compact    = regexp.MustCompile(`(?:^|[^\da-zA-Z])` + yearNumber + `(\d\d)(\d\d)(?:T|[^\da-zA-Z]|$)`)
	yearLast   = regexp.MustCompile(`(?:^|\D)(\d\d?)([-/.]) ?(\d\d?)[-/.] ?` + yearNumber + `(?:\D|$)`)
	dayFirst   = regexp.MustCompile(`(?i)(?:^|\D)` + dayNumber + `\.?[ _-](?:of |de )?` + monthName + `,?[ _-](?:de )?` + yearNumber)
	monthFirst = regexp.MustCompile(`(?i)(?:^|\PL)` + monthName + `[ _-]` + dayNumber + `,?[ _-]` + yearNumber)
	// shortYear is 15-Mar-20, as spreadsheets write a date.
	shortYear = regexp.MustCompile(`(?:^|[\s"'])(\d\d?)-` + monthName + `-(\d\d)(?:[\s"',]|$)`)

	// dateLike is what was surely meant as a date, whether or not it can be read.
	dateLike  = regexp.MustCompile(`\b(?:\d{1,4}[-/.] ?\d\d?[-/.] ?\d\d(?:\d\d)?|\d\d?\.?[ -]\pL{3,}\.?,?[ -](?:19|20)?\d\d)\b`)
	eitherDay = regexp.MustCompile(`^(?:0?[1-9]|1[0-2])[-/.] ?(?:0?[1-9]|1[0-2])[-/.]`)
)

// Date returns the day of a document: from its front matter, a date line, its
// name, or else the time when it was last changed.
func Date(name string, text []byte, changed time.Time) Day {
	day, _ := statedDay(name, text)
	return cmp.Or(day, DayOf(changed))
}

// CheckDate returns an error for a document that states its date only in a way that cannot be read, or could mean two days.
func CheckDate(name string, text []byte) error {
	day, unclear := statedDay(name, text)
	if day != "" || unclear == "" {
		return nil
	}
	cause := "cannot be read as a day"
	if eitherDay.MatchString(unclear) {
		cause = "could be either of two days"
	}
	line := 1 + bytes.Count(text[:max(bytes.Index(text, []byte(unclear)), 0)], []byte("\n"))
	return fmt.Errorf("%s:%d: %s %s, so the file's time of change is its date; write it as 2026-01-31", name, line, unclear, cause)
}

// statedDay returns the day that a document or its name gives, if any, and a date of its own that could not be read.
func statedDay(name string, text []byte) (day Day, unclear string) {
	head := text[:min(len(text), headSize)]
	var candidates []string
	if formatOf(name) == htmlFormat {
		candidates = dateInHTML.FindAllString(string(head), -1)
		head = []byte(join(htmlLines(head)))
	}
	matter, body := frontMatter(head)
	for _, candidate := range slices.Concat(candidates, labelled(matter, len(matter)), labelled(body, headLines)) {
		if day := FindDay(candidate); day != "" {
			return day, ""
		}
		unclear = cmp.Or(unclear, dateLike.FindString(candidate))
	}
	return FindDay(name), unclear
}

// labelled returns what follows the label on each of the top lines that says it holds a date.
func labelled(text []byte, lines int) (values []string) {
	const reach = 60
	for line := range bytes.Lines(text) {
		if lines--; lines < 0 {
			break
		}
		if label := dateLabel.Find(line); label != nil {
			values = append(values, string(line[len(label):min(len(line), len(label)+reach)]))
		}
	}
	return values
}

// FindDay returns a date that stands in text, or "". It does not guess at 01/02/2024.
func FindDay(text string) Day {
	for _, pattern := range [...]*regexp.Regexp{yearFirst, compact} {
		if m := pattern.FindStringSubmatch(text); m != nil {
			return newDay(m[1], number(m[2]), number(m[3]))
		}
	}
	for _, m := range dayFirst.FindAllStringSubmatch(text, -1) {
		if month := monthOf(m[2]); month > 0 {
			return newDay(m[3], month, number(m[1]))
		}
	}
	for _, m := range monthFirst.FindAllStringSubmatch(text, -1) {
		if month := monthOf(m[1]); month > 0 {
			return newDay(m[3], month, number(m[2]))
		}
	}
	if m := shortYear.FindStringSubmatch(text); m != nil {
		year, _ := time.Parse("06", m[3]) // Any two digits are a year, from 1969 to 2068.
		return newDay(year.Format("2006"), monthOf(m[2]), number(m[1]))
	}
	if m := yearLast.FindStringSubmatch(text); m != nil {
		switch a, b := number(m[1]), number(m[3]); {
		case a > 12 || a == b || m[2] == "." && b <= 12: // Those who write dots put the day first.
			return newDay(m[4], b, a)
		case b > 12:
			return newDay(m[4], a, b)
		}
	}
	return ""
}

func newDay(year string, month, day int) Day {
	t := time.Date(number(year), time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if int(t.Month()) != month || t.Day() != day {
		return ""
	}
	return DayOf(t)
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // The patterns let only a few digits through.
	return n
}

// monthOf returns 0 for a word that is no month.
func monthOf(name string) int {
	name = strings.ToLower(name)
	return 1 + slices.IndexFunc(months[:], func(names string) bool { return slices.Contains(strings.Fields(names), name) })
}

// frontMatter splits off a leading block between --- or +++ lines, fences included.
func frontMatter(text []byte) (matter, body []byte) {
	var fence string
	end := 0
	for line := range bytes.Lines(text) {
		end += len(line)
		switch trimmed := string(bytes.TrimSpace(line)); {
		case fence == "" && trimmed == "":
		case fence == "" && (trimmed == "---" || trimmed == "+++"):
			fence = trimmed
		case fence == "":
			return nil, text
		case trimmed == fence:
			return text[:end], text[end:]
		}
	}
	return nil, text
}
