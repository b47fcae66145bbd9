package config

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"slurmbot/slurmstate"
)

const (
	linksFileKey = "links_file"
	// mostLinksBytes holds some 200,000 links.
	mostLinksBytes = 8 << 20
	// mostBadRows is as many as are named.
	mostBadRows = 20
)

// readLinks returns those of the config, and then those of its links file.
func readLinks(s section, cfg *Config) []Link {
	file := linksFile{cfg: cfg, logins: map[Link]string{}}
	for _, entry := range s.sections("links") {
		link := Link{
			User:    scalar(entry, "user", Address{}, userAddress().in(cfg)),
			Login:   scalar(entry, "login", "", word),
			Cluster: scalar(entry, "cluster", "", clusterIn(cfg)),
		}
		entry.require("user", link.User.ID != "", `give the chat user, such as "slack:U0123456789"`)
		entry.require("login", link.Login != "", "give that user's login on the cluster")
		if file.add(link) != "" {
			entry.report("user", "is linked twice; keep one link, or give each its cluster")
		}
	}
	if file.path = s.file(linksFileKey); file.path == "" {
		return file.links
	}
	if err := file.read(); err != nil {
		s.report(linksFileKey, "%v", err)
	}
	key := join(s.key, linksFileKey)
	_, line := s.doc.locate(key)
	for _, text := range file.badRows {
		s.doc.mistakes = append(s.doc.mistakes, mistake{key, line, text})
	}
	return file.links
}

// linksFile is a table of links, as a spreadsheet or an editor saves it.
type linksFile struct {
	cfg   *Config
	path  string
	links []Link
	// logins has each link's, by the rest of it.
	logins  map[Link]string
	badRows []string

	// header is nil until it has been found.
	header    []string
	separator rune
}

// add returns the login that the user already has, and then adds nothing.
func (f *linksFile) add(link Link) (earlier string) {
	who := Link{User: link.User, Cluster: link.Cluster}
	if earlier = f.logins[who]; earlier == "" {
		f.logins[who], f.links = link.Login, append(f.links, link)
	}
	return earlier
}

func (f *linksFile) read() error {
	file, err := os.Open(f.path)
	if err != nil {
		return fmt.Errorf("%w; name a CSV file that the bot's user may read", err)
	}
	defer file.Close() //nolint:errcheck // it was only read
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), mostLinksBytes+1))
	if err != nil {
		return err
	} else if len(text) > mostLinksBytes {
		return fmt.Errorf("%s is larger than the limit of %d MiB", f.path, mostLinksBytes>>20)
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), "\n")
	for i, line := range lines {
		if lines[i] = strings.Trim(line, " \x1a"); f.header == nil {
			f.findHeader(line)
			lines[i] = "" // but it still counts
		}
	}
	if f.header == nil {
		return fmt.Errorf("%s has no header with the columns user and login; save it as CSV, with `user,login` as its first line", f.path)
	}
	f.takeRows(newTable(strings.Join(lines, "\n"), f.separator))
	return nil
}

func (f *linksFile) findHeader(line string) {
	for _, separator := range ",;\t|" {
		if names, _ := nextRow(newTable(strings.ToLower(line), separator)); slices.Contains(names, "user") && slices.Contains(names, "login") {
			f.header, f.separator = names, separator
		}
	}
}

func newTable(text string, separator rune) *csv.Reader {
	table := csv.NewReader(strings.NewReader(text))
	table.Comma, table.TrimLeadingSpace, table.FieldsPerRecord = separator, separator != '\t', -1
	return table
}

func nextRow(table *csv.Reader) ([]string, error) {
	cells, err := table.Read()
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	return cells, err
}

func (f *linksFile) takeRows(table *csv.Reader) {
	for table.Comment = '#'; len(f.badRows) < mostBadRows; {
		cells, err := nextRow(table)
		if parse, is := errors.AsType[*csv.ParseError](err); is {
			f.badRows = append(f.badRows, fmt.Sprintf("%s:%d: %v", f.path, parse.StartLine, parse.Err))
		} else if err != nil {
			return // its end
		} else if err := f.takeRow(cells); err != nil {
			line, _ := table.FieldPos(0)
			f.badRows = append(f.badRows, fmt.Sprintf("%s:%d: %v", f.path, line, err))
		}
	}
}

// takeRow passes over an empty row, and the header again.
func (f *linksFile) takeRow(cells []string) (err error) {
	cell := func(name string) string {
		if at := slices.Index(f.header, name); at >= 0 && at < len(cells) {
			return cells[at]
		}
		return ""
	}
	link := Link{Login: cell("login")}
	switch user := cell("user"); {
	case strings.Join(cells, "") == "", strings.EqualFold(user, "user") && strings.EqualFold(link.Login, "login"):
		return nil
	case strings.Join(cells[min(len(cells), len(f.header)):], "") != "":
		return fmt.Errorf("the row has %d columns, and the header has %d", len(cells), len(f.header))
	case user == "" || link.Login == "":
		return errors.New("the row needs a user and a login, as in slack:U0123456789,alice")
	case !slurmstate.IsLogin(link.Login):
		return fmt.Errorf("%s is not a login", quoted(link.Login))
	}
	if link.User, err = userAddress().in(f.cfg)(cell("user")); err != nil {
		return err
	}
	if name := cell("cluster"); name != "" {
		if link.Cluster, err = clusterIn(f.cfg)(name); err != nil {
			return err
		}
	}
	if earlier := f.add(link); earlier != "" && earlier != link.Login {
		return fmt.Errorf("%s is already linked to %s; keep one link, or add a column cluster", link.User, earlier)
	}
	return nil
}
