package scenarios

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// object is a mapping of a resolved suite, or of the JSON Schema.
type object = map[string]any

// form says how a T is spelt in a suite. The parser, the resolved suite and the JSON Schema all come from the same
// forms, so they cannot disagree.
type form[T any] struct {
	// read changes into by what n says, and leaves the rest. It never writes through a slice or a pointer that into
	// holds, since the variants of a sweep share those. key names n in messages.
	read   func(p *problems, key string, n *node, into *T)
	write  func(T) any
	schema object
}

// field is one key of the mapping that spells a T.
type field[T any] struct {
	name     string
	form     form[T]
	optional bool // has no default, and is written only when set
}

// key is a field whose value has the given form, and lives at a part of T.
func key[T, V any](name, doc string, value form[V], part func(*T) *V) field[T] {
	return field[T]{name: name, form: form[T]{
		read:   func(p *problems, key string, n *node, into *T) { value.read(p, key, n, part(into)) },
		write:  func(t T) any { return value.write(*part(&t)) },
		schema: with(value.schema, "description", doc),
	}}
}

// option is a key that is absent while its value is zero.
func option[T any, V comparable](name, doc string, value form[V], part func(*T) *V) field[T] {
	var zero V
	return key(name, doc, value, part).when(func(t T) bool { return *part(&t) != zero })
}

// when makes the field absent unless set says otherwise.
func (f field[T]) when(set func(T) bool) field[T] {
	write := f.form.write
	f.optional = true
	f.form.write = func(t T) any {
		if !set(t) {
			return nil
		}
		return write(t)
	}
	return f
}

// noting remembers where the field was last set, for the checks that come after reading.
func (f field[T]) noting(at func(*T) *place) field[T] {
	read := f.form.read
	f.form.read = func(p *problems, key string, n *node, into *T) {
		*at(into) = n.at
		read(p, key, n, into)
	}
	return f
}

func with(schema object, keyword string, value any) object {
	schema = maps.Clone(schema)
	schema[keyword] = value
	return schema
}

func below(parent, key string) string { return strings.TrimPrefix(parent+"."+key, ".") }

// mapping spells a T as keys. The schema shows the values of defaults, unless that is nil.
func mapping[T any](defaults *T, fields ...field[T]) form[T] {
	var names []string
	properties := object{}
	for _, f := range fields {
		names = append(names, f.name)
		properties[f.name] = f.form.schema
		if defaults != nil && !f.optional {
			properties[f.name] = with(f.form.schema, "default", f.form.write(*defaults))
		}
	}
	return form[T]{
		schema: object{"type": "object", "properties": properties, "additionalProperties": false},
		read: func(p *problems, key string, n *node, into *T) {
			if n.kind == scalarNode || n.kind == listNode {
				p.add(n.at, "%s takes keys (%s), not %s", key, strings.Join(names, ", "), n.kind)
			}
			for _, each := range n.steps() {
				if i := slices.Index(names, each.key); i >= 0 {
					fields[i].form.read(p, below(key, each.key), each.value, into)
				} else {
					p.add(each.at, "unknown key %.80q: %s", below(key, each.key), suggestKey(key, each.key, names))
				}
			}
		},
		write: func(t T) any {
			written := object{}
			for _, f := range fields {
				if value := f.form.write(t); value != nil {
					written[f.name] = value
				}
			}
			return written
		},
	}
}

// homes has the mapping of each key that people put at the top of a suite by mistake.
var homes = map[string]string{
	"delay": "link", "jitter": "link", "queue": "link", "loss": "link", "deadline": "scoring", "delay_max": "scoring",
	"vmaf_model": "scoring",
}

func suggestKey(parent, key string, known []string) string {
	first, rest, found := strings.Cut(key, ".")
	beforeColon, _, _ := strings.Cut(key, ":")
	switch {
	case len(known) == 0:
		return parent + " takes no parameters"
	case parent == "" && homes[key] != "":
		return fmt.Sprintf("write %s: {%s: ...}", homes[key], key)
	case found && slices.Contains(known, first):
		return fmt.Sprintf("dotted keys are for sweep and --set; here write %s: {%.60s: ...}", first, rest)
	case slices.Contains(known, beforeColon):
		return "put a space after the colon"
	case key == "asset" || key == "builtin":
		return fmt.Sprintf("write %s:NAME with no space after the colon", key)
	}
	return fmt.Sprintf("the nearest known key is %q", nearest(key, known))
}

// shorthand lets a single value stand for a mapping. It is written that way whenever suffices says so.
func shorthand[T any](short, long form[T], suffices func(T) bool) form[T] {
	return form[T]{
		schema: object{"anyOf": []any{short.schema, long.schema}},
		read: func(p *problems, key string, n *node, into *T) {
			if n.kind == mappingNode || n.kind == dottedNode {
				long.read(p, key, n, into)
			} else {
				short.read(p, key, n, into)
			}
		},
		write: func(t T) any {
			if suffices(t) {
				return short.write(t)
			}
			return long.write(t)
		},
	}
}

// optional spells a value that may be absent, as a nil pointer. A new one starts from the value that it replaces.
func optional[T any](value form[T]) form[*T] {
	return form[*T]{
		schema: value.schema,
		read: func(p *problems, key string, n *node, into **T) {
			var read T
			if *into != nil && n.kind == dottedNode {
				read = **into
			}
			value.read(p, key, n, &read)
			*into = &read
		},
		write: func(t *T) any { return value.write(*t) },
	}
}

// tracked remembers where a value was first written, and whether reading it met a problem.
func tracked[T any](value form[T], state func(*T) (at *place, broken *bool)) form[T] {
	read := value.read
	value.read = func(p *problems, key string, n *node, into *T) {
		at, broken := state(into)
		before := p.added
		*at = cmp.Or(*at, n.at)
		read(p, key, n, into)
		*broken = *broken || p.added > before
	}
	return value
}

// list spells a slice, which it replaces whole. A single item needs no brackets.
func list[T any](item form[T]) form[[]T] {
	return form[[]T]{
		schema: object{"anyOf": []any{object{"type": "array", "items": item.schema}, item.schema}},
		read: func(p *problems, key string, n *node, into *[]T) {
			*into = nil
			for _, each := range n.list() {
				var value T
				item.read(p, key, each, &value)
				*into = append(*into, value)
			}
		},
		write: func(items []T) any {
			written := make([]any, len(items))
			for i, each := range items {
				written[i] = item.write(each)
			}
			return written
		},
	}
}

// namedList is a list whose entries a dotted key can reach, as NAME.KEY, or all at once as *.KEY.
func namedList[T any](item form[T], name func(T) string) form[[]T] {
	whole := list(item)
	named := whole
	named.read = func(p *problems, key string, n *node, into *[]T) {
		if n.kind != dottedNode {
			whole.read(p, key, n, into)
			return
		}
		path := n.pairs[0]
		names := make([]string, len(*into))
		target := ""
		for i, entry := range *into {
			// A name may hold dots of its own, so the longest that fits is meant.
			if names[i] = name(entry); strings.HasPrefix(path.key, names[i]+".") && len(names[i]) > len(target) {
				target = names[i]
			}
		}
		if strings.HasPrefix(path.key, "*.") && target == "" {
			target = "*"
		}
		if target == "" {
			p.add(path.at, "%.80q reaches nothing: write %s.NAME.KEY, where NAME is * or one of: %.200s",
				below(key, path.key), key, strings.Join(names, ", "))
			return
		}
		*into = slices.Clone(*into)
		for i := range *into {
			if target == "*" || target == names[i] {
				item.read(p, below(key, names[i]), dotted(path.key[len(target)+1:], path.at, path.value), &(*into)[i])
			}
		}
	}
	return named
}
