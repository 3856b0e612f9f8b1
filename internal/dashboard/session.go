package dashboard

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"net/http"
	"regexp"
	"strings"
	"time"

	"osr/internal/wire"
)

const (
	cookieName  = "osr_session"
	sessionLife = 12 * time.Hour
)

// sessions seals an admin's key into a cookie, under the ledger's secret, so that every replica can open it.
// Each page checks the key anew, so revoking it ends its sessions. The seal matters because a
// browser sends a host's cookies to all of its ports, where the bare key could be read and spent.
type sessions struct{ seal cipher.AEAD }

func newSessions(secret []byte) sessions {
	key := sha256.Sum256(append([]byte("sessions"), secret...))
	block, _ := aes.NewCipher(key[:]) // Neither fails for a key of this size.
	seal, _ := cipher.NewGCMWithRandomNonce(block)
	return sessions{seal}
}

// cookie returns the cookie for a key, or for "" the one that ends a session.
func (s sessions) cookie(r *http.Request, secret string, until time.Time) *http.Cookie {
	cookie := &http.Cookie{
		Name: cookieName, Path: "/", MaxAge: -1, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	}
	if secret != "" {
		plain := append(binary.BigEndian.AppendUint64(nil, uint64(until.Unix())), secret...)
		cookie.Value = base64.RawURLEncoding.EncodeToString(s.seal.Seal(nil, nil, plain, nil))
		cookie.MaxAge = int(sessionLife.Seconds())
	}
	return cookie
}

// secret returns the key of the request's session, or "".
func (s sessions) secret(r *http.Request) string {
	for _, cookie := range r.CookiesNamed(cookieName) {
		sealed, _ := base64.RawURLEncoding.DecodeString(cookie.Value) // What is damaged does not open.
		if plain, err := s.seal.Open(nil, nil, sealed, nil); err == nil && time.Now().Unix() < int64(binary.BigEndian.Uint64(plain)) {
			return string(plain[8:])
		}
	}
	return ""
}

// admitted shows the sign-in in place of a page that needs a key.
func (d *Dashboard) admitted(page handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := d.admit(r, d.sessions.secret(r)); err != nil {
			return d.askForKey(w, r, err, signIn{Next: r.URL.RequestURI()})
		}
		return page(w, r)
	}
}

type signIn struct {
	Next   string
	Tried  bool
	Public bool
	// NotAdmin says that the key is valid, but a client's.
	NotAdmin bool
}

func (d *Dashboard) askForKey(w http.ResponseWriter, r *http.Request, err error, form signIn) error {
	refusal, ok := errors.AsType[*wire.Error](err)
	if !ok || refusal.Code != wire.InvalidAPIKey && refusal.Code != wire.AdminKeyRequired {
		return err
	}
	form.NotAdmin = refusal.Code == wire.AdminKeyRequired
	form.Public = d.engine.Config().PublicRankings
	return d.render(w, r, view{Page: "sign-in", Title: "Sign in", Status: refusal.Status, Outside: true, Data: form})
}

// ownPage matches the addresses that a sign-in may lead on to. None can be read as another site's.
var ownPage = regexp.MustCompile(`^/([a-z]+(/[\w%-]+)?)?(\?[\w%&=+.~-]*)?$`)

func (d *Dashboard) signIn(w http.ResponseWriter, r *http.Request) error {
	secret, next := strings.TrimSpace(r.PostFormValue("key")), r.PostFormValue("next")
	if !ownPage.MatchString(next) {
		next = "/"
	}
	if err := d.admit(r, secret); err != nil {
		return d.askForKey(w, r, err, signIn{Next: next, Tried: true})
	}
	http.SetCookie(w, d.sessions.cookie(r, secret, time.Now().Add(sessionLife)))
	return redirect(next)(w, r)
}

func (d *Dashboard) signOut(w http.ResponseWriter, r *http.Request) error {
	http.SetCookie(w, d.sessions.cookie(r, "", time.Time{}))
	return redirect("/")(w, r)
}
