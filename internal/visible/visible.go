// Package visible says which characters a person can't be trusted to see.
package visible

import "unicode"

const blankBraille = '\u2800'

// Hides reports whether a character could move a cursor, pass for a space or
// for nothing, or reorder text. Line feeds and tabs are among them.
func Hides(r rune) bool {
	return !unicode.IsPrint(r) || r == blankBraille || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}
