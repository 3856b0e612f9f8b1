package configs

import (
	"cmp"
	"net"
	"strconv"
	"strings"
	"time"
)

// gateway fills in the settings of the HTTP server, with those of source before the file's.
func (r *reader) gateway(c *Config, spec *fileSpec, source Source) {
	r.checkOverridable(spec.place, spec.Listen, spec.Database, spec.Auth)
	var flags reader // Its problems name no file.
	flags.checkOverridable(place{}, source.Listen, source.Database, source.Auth)
	r.problems = append(r.problems, flags.problems...)
	c.Listen, c.Database = cmp.Or(source.Listen, spec.Listen, DefaultListen), cmp.Or(source.Database, spec.Database)
	c.AuthOptional = cmp.Or(source.Auth, spec.Auth) == "optional"

	c.Hosts = spec.Hosts
	for _, host := range c.Hosts {
		if host == "" || strings.ContainsAny(host, ":/* ") {
			r.problem(spec.at("hosts"), "give the bare name, such as osr.internal", "no request could match the host %q", host)
		}
	}
	if tls := spec.TLS; tls != nil {
		if tls.CertFile == "" || tls.KeyFile == "" {
			r.problem(tls.line, "give the paths of both PEM files", "tls needs cert_file and key_file")
		}
		c.TLS = &TLS{r.path(tls.CertFile), r.path(tls.KeyFile)}
	}
	c.PublicRankings, c.Notice = spec.Dashboard.PublicRankings, spec.Dashboard.Notice
	r.limits(c, &spec.Limits)

	c.History = History{
		Place: choice(r, spec.Responses.place, "history", spec.Responses.History, InMemory, InDatabase, Nowhere),
		Keep:  cmp.Or(spec.Responses.Keep, 24*time.Hour), MaxBytes: int64(or(spec.Responses.MaxMiB, 128) * (1 << 20)),
	}
	if c.Database != "" && spec.Responses.History == "" {
		c.History.Place = InDatabase // A follow-up may reach any replica.
	}
}

// checkOverridable checks the settings that a flag can give as well as the file. Each may be empty.
func (r *reader) checkOverridable(at place, listen, database, auth string) {
	_, port, _ := net.SplitHostPort(cmp.Or(listen, DefaultListen)) // On failure there is no port.
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		r.problem(at.at("listen"), "write HOST:PORT, such as 127.0.0.1:8787", "cannot listen on %q", listen)
	}
	if database != "" && !strings.HasPrefix(database, "postgres://") && !strings.HasPrefix(database, "postgresql://") {
		r.problem(at.at("database"), "write postgres://USER@HOST:PORT/DATABASE, or leave it out for a file in data_dir", "database is not a PostgreSQL URL")
	}
	choice(r, at, "auth", auth, "required", "optional")
}

func (r *reader) limits(c *Config, spec *limitsSpec) {
	body := or(spec.MaxBodyMiB, 64)
	c.MaxBody, c.MaxHeld = int64(body*(1<<20)), int64(or(spec.MaxHeldMiB, max(512, body))*(1<<20))
	c.MaxRequests, c.Drain = int(or(spec.MaxRequests, 10_000)), cmp.Or(spec.Drain, 25*time.Second)
	if c.MaxBody < 1<<10 {
		r.problem(spec.at("max_body_mib"), "allow at least 0.001", "max_body_mib leaves no room for a request")
	}
	if c.MaxHeld < c.MaxBody {
		r.problem(spec.at("max_held_mib"), "raise it, or lower max_body_mib", "max_held_mib is less than one request may be")
	}
	if c.MaxRequests == 0 {
		r.problem(spec.at("max_requests"), "allow at least 1", "max_requests admits no request")
	}
}
