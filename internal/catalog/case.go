package catalog

import (
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/gatehouse/gatehouse/internal/verb"
)

// checkCase refuses, at any depth, an undeclared key that differs only in case
// from a declared one or from another key. Many backends ignore case, and would
// take "To" for the "to" that the gates judged. also are further declared names.
func checkCase(value any, schemas []*jsonschema.Schema, also, path []string) error {
	switch value := value.(type) {
	case object:
		schemas = applying(schemas)
		if err := checkKeys(value, schemas, also, path); err != nil {
			return err
		}
		for key, member := range value {
			if err := checkInside(member, path, key, func() []*jsonschema.Schema { return memberSchemas(schemas, key) }); err != nil {
				return err
			}
		}
	case []any:
		items := itemSchemas(applying(schemas))
		for i, item := range value {
			if err := checkInside(item, path, strconv.Itoa(i), func() []*jsonschema.Schema { return items }); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkInside(value any, path []string, key string, schemas func() []*jsonschema.Schema) error {
	switch value.(type) {
	case object, []any:
		return checkCase(value, schemas(), nil, append(slices.Clip(path), key))
	}
	return nil
}

func checkKeys(members object, schemas []*jsonschema.Schema, also, path []string) error {
	var spellings map[string]string
	for key := range members {
		if slices.Contains(also, key) || slices.ContainsFunc(schemas, func(s *jsonschema.Schema) bool { return s.Properties[key] != nil }) {
			continue
		}
		if spellings == nil {
			spellings = declaredSpellings(schemas, also)
		}
		if other, clash := spellings[fold(key)]; clash {
			return verb.Errorf(verb.InvalidArguments, "the key %q differs from %q only in case, so a backend might take one for the other", shorten(key), shorten(other)).
				WithField(shorten(strings.Join(append(path, key), ".")))
		}
		// In a query or a form, many servers read to[] and to[0] as to.
		stem, _, indexed := strings.Cut(key, "[")
		if indexed && slices.ContainsFunc(also, func(gated string) bool { return fold(gated) == fold(stem) }) {
			return verb.Errorf(verb.InvalidArguments, "a backend might take the key %q for %q", shorten(key), stem).WithField(shorten(key))
		}
		spellings[fold(key)] = key
	}
	return nil
}

func declaredSpellings(schemas []*jsonschema.Schema, also []string) map[string]string {
	spellings := map[string]string{}
	for _, name := range also {
		spellings[fold(name)] = name
	}
	for _, schema := range schemas {
		for name := range schema.Properties {
			spellings[fold(name)] = name
		}
	}
	return spellings
}

// fold goes by way of upper case, so that ſ meets s as it does in decoders.
func fold(key string) string { return strings.ToLower(strings.ToUpper(key)) }

// applying returns the schemas, and all others that may apply to the same value.
func applying(schemas []*jsonschema.Schema) []*jsonschema.Schema {
	all := slices.Clip(schemas)
	for i := 0; i < len(all); i++ {
		s := all[i]
		for _, group := range [][]*jsonschema.Schema{{s.Ref, s.Then, s.Else}, s.AllOf, s.AnyOf, s.OneOf} {
			for _, other := range group {
				if other != nil && !slices.Contains(all, other) {
					all = append(all, other)
				}
			}
		}
	}
	return all
}

func memberSchemas(schemas []*jsonschema.Schema, key string) []*jsonschema.Schema {
	var found []*jsonschema.Schema
	for _, s := range schemas {
		if declared := s.Properties[key]; declared != nil {
			found = append(found, declared)
		} else if other, ok := s.AdditionalProperties.(*jsonschema.Schema); ok {
			found = append(found, other)
		}
	}
	return found
}

func itemSchemas(schemas []*jsonschema.Schema) []*jsonschema.Schema {
	var found []*jsonschema.Schema
	for _, s := range schemas {
		found = append(found, s.PrefixItems...)
		if s.Items2020 != nil {
			found = append(found, s.Items2020)
		}
		switch items := s.Items.(type) {
		case *jsonschema.Schema:
			found = append(found, items)
		case []*jsonschema.Schema:
			found = append(found, items...)
		}
	}
	return found
}
