// Package dashboard serves osr's pages for people. They are rendered on the
// server, load nothing from elsewhere, and work without their one script.
package dashboard

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"io/fs"
	"log/slog"
	"net/http"
	"path"

	"osr/internal/engine"
	"osr/internal/wire"
)

//go:embed pages assets
var files embed.FS

// policy allows no inline script or style, so the charts are drawn with SVG's attributes.
const policy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// largestForm leaves room for a long prompt in the playground.
const largestForm = 1 << 20

// A Gate admits a request that comes with a key's secret, or with "". It refuses with a *wire.Error.
type Gate func(r *http.Request, secret string) error

// A Dashboard is an http.Handler for its Paths.
type Dashboard struct {
	engine   *engine.Engine
	admit    Gate
	log      *slog.Logger
	routes   *http.ServeMux
	pages    map[string]*template.Template
	sessions sessions
	origins  http.CrossOriginProtection
}

// Paths lists the paths that the dashboard answers. One that ends in * stands for all below it.
func Paths() []string {
	return []string{"/", "/requests", "/requests/*", "/export", "/catalogue", "/rules", "/playground", "/rankings", "/sign-in", "/sign-out", "/assets/*"}
}

// New returns the dashboard of an engine.
func New(e *engine.Engine, admit Gate, log *slog.Logger) *Dashboard {
	d := &Dashboard{engine: e, admit: admit, log: log, routes: http.NewServeMux(), pages: parsePages(), sessions: newSessions(e.Ledger().Secret())}
	for pattern, handler := range map[string]handler{
		"GET /{$}":            d.admitted(d.overview),
		"GET /requests":       d.admitted(d.requests),
		"GET /requests/{id}":  d.admitted(d.request),
		"POST /requests/{id}": d.admitted(d.feedback),
		"GET /export":         d.admitted(d.export),
		"GET /catalogue":      d.admitted(d.catalogue),
		"GET /rules":          d.admitted(d.rules),
		"GET /playground":     d.admitted(d.playground),
		"POST /playground":    d.admitted(d.playground),
		"GET /rankings":       d.publicRankings,
		"GET /sign-in":        d.admitted(redirect("/")),
		"POST /sign-in":       d.signIn,
		"POST /sign-out":      d.signOut,
	} {
		d.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if err := handler(w, r); err != nil {
				d.fail(w, r, err)
			}
		})
	}
	d.routes.HandleFunc("GET /assets/{name}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=300")
		http.ServeFileFS(w, r, files, "assets/"+path.Base(r.PathValue("name")))
	})
	return d
}

func (d *Dashboard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	if d.origins.Check(r) != nil {
		d.fail(w, r, problem(http.StatusForbidden, "This form was sent from another site, so nothing was done."))
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, largestForm)
	if r.ParseForm() != nil {
		d.fail(w, r, problem(http.StatusBadRequest, "The address or form cannot be read. A form may hold at most 1 MiB."))
		return
	}
	d.routes.ServeHTTP(w, r)
}

type handler func(http.ResponseWriter, *http.Request) error

func redirect(to string) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		http.Redirect(w, r, to, http.StatusSeeOther)
		return nil
	}
}

func problem(status int, format string, args ...any) error {
	return &wire.Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

func (d *Dashboard) fail(w http.ResponseWriter, r *http.Request, err error) {
	failure, ok := errors.AsType[*wire.Error](err)
	if !ok {
		if r.Context().Err() == nil {
			d.log.Error("a page of the dashboard failed", "page", r.Pattern, "error", err)
		}
		failure = &wire.Error{Status: http.StatusInternalServerError, Message: "osr failed; its log has the cause."}
	}
	if d.render(w, r, view{Page: "error", Title: http.StatusText(failure.Status), Status: failure.Status, Outside: true, Data: failure.Message}) != nil {
		http.Error(w, failure.Message, failure.Status)
	}
}

// A view is what the layout is given. Data is for the page within it.
type view struct {
	Page, Title string
	Status      int // 200 if 0.
	// Outside marks a page for those who may not be admitted. It has no navigation.
	Outside bool
	// Period is that of a page which has one.
	Period *period
	Data   any

	Notice   string
	SignedIn bool
}

// render writes nothing unless the whole page can be made.
func (d *Dashboard) render(w http.ResponseWriter, r *http.Request, v view) error {
	v.Notice, v.SignedIn = d.engine.Config().Notice, d.sessions.secret(r) != ""
	var page bytes.Buffer
	if err := d.pages[v.Page+".html"].Execute(&page, v); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(max(v.Status, http.StatusOK))
	_, _ = page.WriteTo(w) // The browser may have gone.
	return nil
}

// parsePages panics on a mistake: the files are embedded, so any test finds it.
func parsePages() map[string]*template.Template {
	layout := template.Must(template.New("layout.html").Funcs(functions()).ParseFS(files, "pages/layout.html", "pages/parts.html"))
	names, _ := fs.Glob(files, "pages/*.html") // The pattern is well formed.
	pages := map[string]*template.Template{}
	for _, name := range names {
		pages[path.Base(name)] = template.Must(template.Must(layout.Clone()).ParseFS(files, name))
	}
	return pages
}
