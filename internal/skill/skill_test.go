package skill

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	utf16 "golang.org/x/text/encoding/unicode"
)

const plain = "---\nname: forms\ndescription: Fill in forms\n---\nUse a pen.\n"

func spellings(t testing.TB) []struct{ name, file, want, warning string } {
	wide, err := utf16.UTF16(utf16.LittleEndian, utf16.UseBOM).NewEncoder().String(plain)
	if err != nil {
		t.Fatal(err)
	}
	const forms = "forms|Fill in forms|Use a pen."
	long := strings.Repeat("é", 1025)
	return []struct{ name, file, want, warning string }{
		{"plain", plain, forms, ""},
		{"a mark and CRLF", "\uFEFF" + strings.ReplaceAll(plain, "\n", "\r\n"), forms, ""},
		{"UTF-16", wide, forms, ""},
		{"comments and other keys", "\n---\n\n# Identity\nname: forms\ntags: [a]\ndescription: |-\n  Fill in\n  forms\n--- \nUse a pen.", forms, ""},
		{"a rule in the body", plain + "---\nOr not.", forms + "\n---\nOr not.", ""},
		{"a bare colon", "---\nname: forms\ndescription: Use when: filling\n  in forms\n---\nGo.", "forms|Use when: filling in forms|Go.", "not valid YAML"},
		{"a # in the description", strings.Replace(plain, "in forms", "in the #tax forms", 1), "forms|Fill in the #tax forms|Use a pen.", "holds a #"},
		{"a comment after the description", strings.Replace(plain, "in forms", "in forms  # Ours.", 1), forms, ""},
		{"no front matter", "# Forms\n\nFill them in.\n\nMore.", "forms|Forms Fill them in.|# Forms\n\nFill them in.\n\nMore.", "no description"},
		{"another name", strings.Replace(plain, "forms", "paper", 1), "paper|Fill in forms|Use a pen.", "in a folder named"},
		{"underscores", strings.Replace(plain, "forms", "my_forms", 1), "my_forms|Fill in forms|Use a pen.", "may refuse the name"},
		{"a long description", strings.Replace(plain, "Fill in forms", long, 1), "forms|" + long + "|Use a pen.", "1025 characters"},
		{"empty", "---\n---\n", "", "left out: the skill is empty"},
		{"binary", "PK\x03\x04", "", "left out"},
	}
}

func write(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestASkillIsReadHoweverItIsSpelt(t *testing.T) {
	for _, tt := range spellings(t) {
		t.Run(tt.name, func(t *testing.T) {
			dir := t.TempDir()
			write(t, dir, map[string]string{"office/forms/SKILL.md": tt.file})
			skills, warnings := Find(dir)
			var got, said string
			for _, s := range skills {
				got += s.Name + "|" + s.Description + "|" + s.Instructions
			}
			for _, w := range warnings {
				said += w.What
			}
			if got != tt.want || !strings.Contains(said, tt.warning) || (said == "") != (tt.warning == "") {
				t.Errorf("read %q with the warnings %q; want %q with %q", got, said, tt.want, tt.warning)
			}
		})
	}
}

func TestTheFirstSkillOfANameIsKept(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, map[string]string{"new/forms/SKILL.md": plain, "old/forms/SKILL.md": plain})
	skills, warnings := Find(dir)
	if len(skills) != 1 || skills[0].Dir != filepath.Join(dir, "new/forms") || len(warnings) != 1 || warnings[0].File != filepath.Join(dir, "old/forms/SKILL.md") {
		t.Errorf("found %v with the warnings %v", skills, warnings)
	}
}

func TestNothingOutsideTheFolderIsRead(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, map[string]string{
		"private/SKILL.md": plain, "skills/beside.txt": "private",
		"skills/forms/SKILL.md": plain, "skills/forms/refs/tax.md": "Box 1\r\n", "skills/forms/.env": "private", "skills/forms/logo.png": "\x89PNG\r\n\x00",
	})
	for link, target := range map[string]string{"skills/forms/link.txt": "../beside.txt", "skills/forms/env.txt": ".env", "skills/linked": "../private"} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Fatal(err)
		}
	}
	skills, warnings := Find(filepath.Join(dir, "skills"))
	if len(skills) != 1 || len(warnings) != 1 || filepath.Base(warnings[0].File) != "linked" {
		t.Fatalf("found %v with the warnings %v; want one skill, and a warning about the link", skills, warnings)
	}
	s := skills[0]
	if got, want := s.Files(), []string{"logo.png", "refs/tax.md"}; !slices.Equal(got, want) {
		t.Errorf("files = %q, want %q", got, want)
	}
	if text, err := s.File(`./refs\tax.md`); text != "Box 1\n" {
		t.Errorf("its own file = %q, %v", text, err)
	}
	for _, name := range []string{"../beside.txt", filepath.Join(dir, "skills/beside.txt"), "link.txt", ".env", "env.txt", "refs", "logo.png", "none"} {
		if text, err := s.File(name); err == nil || strings.Contains(err.Error(), dir) {
			t.Errorf("File(%q) = %q, %v; want an error that names no path", name, text, err)
		}
	}
}

func TestOurOwnSkillKeepsToTheFormat(t *testing.T) {
	skills, warnings := Find("osr-search")
	if own := Searching(); len(warnings) > 0 || len(skills) != 1 || own.Instructions != skills[0].Instructions {
		t.Errorf("found %v with the warnings %v; compiled in is %v", skills, warnings, own)
	}
}

func FuzzParse(f *testing.F) {
	for _, tt := range spellings(f) {
		f.Add([]byte(tt.file))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		s, _, err := parse(data, "forms")
		if err != nil {
			return
		}
		if s.Name == "" || s.Description == "" || strings.ContainsFunc(s.Name, unicode.IsControl) || !utf8.ValidString(s.Name+s.Description+s.Instructions) {
			t.Errorf("%q was read as %#v", data, s)
		}
	})
}
