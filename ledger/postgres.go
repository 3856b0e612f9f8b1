package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	connectTime = 5 * time.Second
	commitTime  = 10 * time.Second
	// restartTime is how long answers wait for a server that may be restarting.
	restartTime = 5 * time.Second
)

// session sets a connection up. A statement has to see all that came before its turn. Every statement has an
// index, but one that is planned while its tables are small would go on scanning them once they are large.
const session = `SET default_transaction_isolation = 'read committed'; SET jit = off;
	SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off`

// takeTurn starts every commit. From version 17 on, the server also ends one whose client has frozen while it has the turn.
const (
	ownLock  = "pg_advisory_xact_lock('progress'::regclass::oid::bigint)"
	takeTurn = "SELECT " + ownLock +
		", CASE WHEN current_setting('transaction_timeout', true) = '0' THEN set_config('transaction_timeout', '10s', true) END"
)

// A postgresServer is a ledger that replicas share.
type postgresServer struct {
	readers *sql.DB
	config  *pgx.ConnConfig
	// writer is nil until the next commit connects it.
	writer   *pgx.Conn
	numbered map[string]string
}

func openPostgres(url string) (*sql.DB, database, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil || hasStrayAt(url) {
		// pgx's message can quote a password that it failed to recognise.
		return nil, nil, errors.New("its URL or a file that it names cannot be read; " +
			"write postgres://USER@HOST:PORT/DATABASE, with special characters percent-encoded")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTime)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "osr")
	config.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error { return conn.Exec(ctx, session).Close() }
	db := sql.OpenDB(postgresConnector{stdlib.GetConnector(*config)})
	db.SetMaxOpenConns(readers)
	db.SetMaxIdleConns(readers)
	return db, &postgresServer{readers: db, config: config, numbered: map[string]string{}}, nil
}

// hasStrayAt finds a password with a bare @ or /. The rest of it would pass for the host or the database, which errors name.
func hasStrayAt(url string) bool {
	_, rest, _ := strings.Cut(url, "://")
	rest, _, _ = strings.Cut(rest[strings.IndexAny(rest, "@/")+1:], "?")
	return strings.Contains(rest, "@")
}

// commit sends the whole transaction at once, so that no replica holds the turn across a round trip.
func (p *postgresServer) commit(ctx context.Context, statements []statement) (changed []int64, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTime)
	defer cancel()
	if p.writer == nil || p.writer.IsClosed() {
		if p.writer, err = pgx.ConnectConfig(ctx, p.config); err != nil {
			return nil, err
		}
	}
	var batch pgx.Batch
	batch.Queue(takeTurn)
	for _, s := range statements {
		args := make([]any, len(s.args))
		for i, arg := range s.args {
			if args[i], err = postgresValue(arg); err != nil {
				return nil, err
			}
		}
		if p.numbered[s.text] == "" {
			p.numbered[s.text] = number(s.text)
		}
		batch.Queue(p.numbered[s.text], args...).Exec(func(tag pgconn.CommandTag) error {
			changed = append(changed, tag.RowsAffected())
			return nil
		})
	}
	if err = p.writer.SendBatch(ctx, &batch).Close(); err != nil {
		_ = p.writer.Close(ctx) // After a failover, only a new connection finds the server that takes writes.
	}
	return changed, err
}

func (p *postgresServer) diagnose(err error) error {
	var fix string
	_, unconnected := errors.AsType[*pgconn.ConnectError](err)
	switch code := postgresCode(err); {
	case code == "28P01":
		fix = "give the user's password in PGPASSWORD"
	case code == "53300":
		fix = fmt.Sprintf("raise max_connections, since each replica opens up to %d", readers+1)
	case unconnected:
		fix = "see that PostgreSQL runs, and check the address, user, database and settings in its URL"
	case code == "42501":
		fix = "give the user a database or a schema of its own, with CREATE SCHEMA AUTHORIZATION and its name"
	case code == "42P07", code == "3F000":
		fix = "create an empty schema for osr, and name it in the URL with ?search_path=NAME"
	case code == "25006":
		fix = "the server only reads, so name the primary, or see whether its disk is full"
	case code == "53100":
		fix = "make room on the database's disk"
	case errors.Is(err, context.DeadlineExceeded):
		fix = "PostgreSQL does not answer, so see whether it is in reach, overloaded or waiting for a lock"
	}
	if fix == "" || strings.HasSuffix(err.Error(), fix) {
		return err
	}
	return fmt.Errorf("%w; %s", err, fix)
}

// postgresCode returns the SQLSTATE of a server's refusal, or "".
func postgresCode(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}

// patience is for a server that is out of reach or shutting down, and not for one that refuses a statement.
func (p *postgresServer) patience(err error) time.Duration {
	const operatorIntervention = "57"
	if code := postgresCode(err); code != "" && !strings.HasPrefix(code, operatorIntervention) {
		return 0
	}
	return restartTime
}

func (p *postgresServer) close() error {
	if p.writer != nil {
		ctx, cancel := context.WithTimeout(context.Background(), connectTime)
		defer cancel()
		_ = p.writer.Close(ctx) // It has nothing under way.
	}
	return p.readers.Close()
}

// number rewrites a statement's ? and ?1 as $1. No statement has a question mark for another purpose.
func number(text string) string {
	parts := strings.Split(text, "?")
	for i := 1; i < len(parts); i++ {
		if parts[i] == "" || parts[i][0] < '1' || parts[i][0] > '9' {
			parts[i] = strconv.Itoa(i) + parts[i]
		}
	}
	return strings.Join(parts, "$")
}

// postgresValue converts an argument. Text may be a client's, and what PostgreSQL refuses in it would block the writer for ever.
func postgresValue(arg any) (driver.Value, error) {
	value, err := driver.DefaultParameterConverter.ConvertValue(arg)
	if text, ok := value.(string); ok {
		return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD"), nil
	}
	return value, err
}

// A postgresConnector makes connections that take the same statements and arguments as SQLite's.
type postgresConnector struct{ driver.Connector }

func (c postgresConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return postgresConn{conn.(*stdlib.Conn)}, nil
}

type postgresConn struct{ *stdlib.Conn }

func (c postgresConn) CheckNamedValue(arg *driver.NamedValue) (err error) {
	arg.Value, err = postgresValue(arg.Value)
	return err
}

func (c postgresConn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	return c.Conn.ExecContext(ctx, number(text), args)
}

func (c postgresConn) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	return c.Conn.QueryContext(ctx, number(text), args)
}
