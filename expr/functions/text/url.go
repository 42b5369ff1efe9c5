package text

import (
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

const urlFamily declare.Family = "URL"

func init() {
	ofString := coerce.Returns(types.String, coerce.String)
	// Java's form encoding differs from Go's in two characters.
	likeJava := strings.NewReplacer("%2A", "*", "~", "%7E")
	urlFamily.Function("url_encode(str)", "str in the application/x-www-form-urlencoded form.", ofString,
		kernel.Unary(func(s string) string { return likeJava.Replace(url.QueryEscape(makeValid(s))) }), declare.Safe)
	urlFamily.Function("url_decode(str)", "The inverse of url_encode.", ofString, kernel.UnaryRow(func(r *kernel.Row, s string) string {
		decoded, err := url.QueryUnescape(s)
		if err != nil {
			r.Fail("CANNOT_DECODE_URL", "In '%s', a %% is not followed by two hexadecimal digits.", s)
		}
		return makeValid(decoded)
	}))
	urlFamily.Function("try_url_decode(str)", "url_decode, with NULL in place of an error.", coerce.Try("url_decode"), nil)
	urlFamily.Function("parse_url(url, part[, key])", "The PROTOCOL, AUTHORITY, USERINFO, HOST, FILE, PATH, QUERY or REF of url, or the value of key in its QUERY.",
		ofString, kernel.Rows(parseURL), declare.SafeUnlessANSI)
	urlFamily.Function("try_parse_url(url, part[, key])", "parse_url, with NULL for text that is not a URL.", coerce.Try("parse_url"), nil)
}

// The grammar is RFC 2396's, as Java reads it. net/url accepts more, and decodes the parts.
var (
	urlScheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z\d+.-]*$`)
	urlServer = regexp.MustCompile(`^(\[[[:xdigit:]:.]+(?:%\w+)?\]|\d{1,3}(?:\.\d{1,3}){3}|` +
		`(?:[[:alnum:]](?:[[:alnum:]-]*[[:alnum:]])?\.)*[a-zA-Z](?:[[:alnum:]-]*[[:alnum:]])?\.?|[[:alnum:]](?:[[:alnum:]-]*[[:alnum:]])?\.?)(?::\d*)?$`)
)

// urlPart is a piece of a URL, which may be empty and yet present.
type urlPart struct {
	text    string
	present bool
}

type urlParts struct{ scheme, authority, path, query, fragment urlPart }

func hasOnlyURLCharacters(s string) bool {
	for i, c := range s {
		if c == '%' {
			if _, err := strconv.ParseUint(s[i+1:min(i+3, len(s))], 16, 8); err != nil || i+3 > len(s) {
				return false
			}
		} else if unicode.IsControl(c) || unicode.IsSpace(c) || strings.ContainsRune("\"<>\\^`{|}", c) {
			return false
		}
	}
	return true
}

func splitURL(s string) (u urlParts, ok bool) {
	ok = hasOnlyURLCharacters(s)
	s, u.fragment.text, u.fragment.present = strings.Cut(s, "#")
	ok = ok && !strings.Contains(u.fragment.text, "#")
	if at := strings.IndexAny(s, ":/?"); at >= 0 && s[at] == ':' {
		u.scheme, s = urlPart{s[:at], true}, s[at+1:]
		if ok = ok && urlScheme.MatchString(u.scheme.text) && s != ""; !strings.HasPrefix(s, "/") {
			return u, ok // such as mailto:, which has no parts
		}
	}
	s, u.query.text, u.query.present = strings.Cut(s, "?")
	if rest, found := strings.CutPrefix(s, "//"); found {
		authority, _, _ := strings.Cut(rest, "/")
		u.authority, s = urlPart{authority, authority != ""}, rest[len(authority):]
		_, host := u.server()
		ok = ok && (rest != "" || u.query.present || u.fragment.present) && (host.present || !strings.ContainsAny(authority, "[]"))
	}
	u.path = urlPart{s, true}
	return u, ok && !strings.ContainsAny(s, "[]")
}

// server splits the authority, if that names a host.
func (u urlParts) server() (user, host urlPart) {
	address := u.authority.text
	if name, rest, found := strings.Cut(address, "@"); found {
		user, address = urlPart{name, true}, rest
	}
	if m := urlServer.FindStringSubmatch(address); m != nil {
		return user, urlPart{m[1], true}
	}
	return urlPart{}, urlPart{}
}

func (u urlParts) part(name string) (p urlPart) {
	switch name {
	case "PROTOCOL":
		p = u.scheme
	case "AUTHORITY":
		p = u.authority
	case "USERINFO":
		p, _ = u.server()
	case "HOST":
		_, p = u.server()
	case "PATH":
		p = u.path
	case "FILE":
		if p = u.path; u.query.present {
			p.text += "?" + u.query.text
		}
	case "QUERY":
		p = u.query
	case "REF":
		p = u.fragment
	}
	return p
}

func (u urlParts) parameter(key string) urlPart {
	for pair := range strings.SplitSeq(u.query.text, "&") {
		if value, ok := strings.CutPrefix(pair, key); ok && strings.HasPrefix(value, "=") {
			return urlPart{value[1:], true}
		}
	}
	return urlPart{}
}

func parseURL(r *kernel.Row, args []*vector.Vector, i int) vector.View {
	text, name := kernel.Text(args[0], i), kernel.Text(args[1], i)
	var part urlPart
	switch u, ok := splitURL(text); {
	case len(args) == 3 && name != "QUERY":
	case !ok:
		r.Invalid("INVALID_URL", "'%s' is not a URL. Use try_parse_url to get NULL instead.", text)
	case len(args) == 3:
		part = u.parameter(kernel.Text(args[2], i))
	default:
		part = u.part(name)
	}
	if !part.present {
		r.Null()
	}
	return r.Text(part.text)
}
