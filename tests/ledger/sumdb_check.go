// Reads a key and leaves as JSON, and writes what Go's sumdb packages make of them.
package main

import (
	"encoding/json"
	"fmt"
	"os"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	var in struct {
		Private, Public string
		Leaves, Notes   []string
	}
	must(0, json.NewDecoder(os.Stdin).Decode(&in))
	signer, verifiers := must(note.NewSigner(in.Private)), note.VerifierList(must(note.NewVerifier(in.Public)))

	var stored []tlog.Hash
	reader := tlog.HashReaderFunc(func(indexes []int64) (found []tlog.Hash, _ error) {
		for _, index := range indexes {
			found = append(found, stored[index])
		}
		return found, nil
	})
	for last, leaf := range in.Leaves {
		size := int64(last + 1)
		stored = append(stored, must(tlog.StoredHashes(size-1, []byte(leaf), reader))...)
		text := fmt.Sprintf("%s\n%d\n%s\n", signer.Name(), size, must(tlog.TreeHash(size, reader)))
		inclusion, consistency := []tlog.RecordProof{}, []tlog.TreeProof{}
		for index := int64(0); index < size; index++ {
			inclusion = append(inclusion, must(tlog.ProveRecord(size, index, reader)))
			consistency = append(consistency, must(tlog.ProveTree(size, index+1, reader)))
		}
		must(0, json.NewEncoder(os.Stdout).Encode(map[string]any{
			"opened":      must(note.Open([]byte(in.Notes[last]), verifiers)).Text,
			"signed":      string(must(note.Sign(&note.Note{Text: text}, signer))),
			"inclusion":   inclusion,
			"consistency": consistency,
		}))
	}
}
