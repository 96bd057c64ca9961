package executor

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"

	"github.com/gatehouse/gatehouse/internal/catalog"
	"github.com/gatehouse/gatehouse/internal/verb"
	"github.com/gatehouse/gatehouse/model"
)

const maxOperationKey = 128

// takeOperationKey checks the call's operation key. A built-in write may have it
// as an argument; given in one place, it is then in both.
func (r *run) takeOperationKey(found *catalog.Verb, given verb.Args) (verb.Args, error) {
	const field = verb.OperationKeyArgument
	asArgument := found.Upstream == "" && found.SideEffect == verb.Write && slices.Contains(found.Arguments, field)
	if inner := given.Raw(field); asArgument && inner != nil {
		if r.OperationKey != nil && keyText(inner) != keyText(r.OperationKey) {
			return given, verb.Errorf(verb.InvalidArguments, "the call has two different operation keys").WithField(field)
		}
		r.OperationKey = inner
	}
	if r.OperationKey == nil {
		return given, nil
	}
	if key := keyText(r.OperationKey); key == "" || len(key) > maxOperationKey {
		return given, verb.Errorf(verb.InvalidArguments, "an operation key is a string of 1 to %d bytes", maxOperationKey).WithField(field)
	}
	if asArgument {
		return given.With(field, r.OperationKey)
	}
	return given, nil
}

// keyText is empty for anything but a JSON string.
func keyText(raw json.RawMessage) (key string) {
	_ = json.Unmarshal(raw, &key)
	return key
}

// operation returns the reservation that the call needs, if any. A read that
// isn't held has nothing to protect, and ignores its key.
func (r *run) operation(call *Judged, held bool) *model.Operation {
	if r.OperationKey == nil || call.Verb.SideEffect == verb.Read && !held {
		return nil
	}
	key, view := keyText(r.OperationKey), call.View
	digest := sha256.Sum256(slices.Concat([]byte(view.Thread+"\n"+call.Verb.Name+"\n"), call.Given.Canonical(), []byte(key)))
	return &model.Operation{
		Workspace: view.Workspace, Thread: view.Thread, Person: view.Person, Key: []byte(key),
		Digest: hex.EncodeToString(digest[:]), Execution: r.row.ID, Outcome: model.OutcomeRunning,
	}
}

// replay answers with the receipt of the call that has the key, waiting for
// that call if it is still running. It reports false when the key is free.
func (e *Executor) replay(ctx context.Context, call *Judged, r *run, wanted *model.Operation) (receipt Receipt, replayed bool, err error) {
	var earlier *model.Operation
	read := func(ctx context.Context) (settled bool, err error) {
		earlier, err = e.Store.Operation(ctx, wanted.Workspace, wanted.Thread, wanted.Person, wanted.Key)
		return err != nil || earlier.Digest != wanted.Digest || earlier.Outcome != model.OutcomeRunning, err
	}
	settled, err := read(ctx)
	if !settled {
		err = e.Store.Await(ctx, call.Verb.Timeout, model.TopicOf(earlier.Execution), read)
	}
	switch {
	case errors.Is(err, model.ErrNotFound):
		return Receipt{}, false, nil
	case err != nil:
		return Receipt{}, false, err
	case earlier.Digest != wanted.Digest:
		return Receipt{}, false, verb.Errorf(verb.Conflict, "this operation key was already used, for another verb or with other arguments").
			WithField(verb.OperationKeyArgument).WithRemedy("Use a new key for a new operation.")
	case earlier.ApprovalID != "":
		receipt, err = e.Holder.Join(ctx, call, r.row, earlier.ApprovalID)
		return receipt, true, err
	case earlier.Outcome == model.OutcomeRunning:
		receipt.Error = verb.Errorf(verb.OutcomeUnknown, "the first call with this operation key is still running").
			WithRemedy("Repeat the call with the same key to get its result; it can't run twice.")
	default:
		if receipt, err = ReadReceipt(earlier.Receipt, earlier.Outcome); err != nil {
			return Receipt{}, false, err
		}
	}
	r.row.Replay = true
	return e.finish(ctx, r, stageOperation, receipt.Replayed()), true, nil
}

// endOperation stores the receipt under the row's key, or frees the key if
// nothing was sent.
func (e *Executor) endOperation(ctx context.Context, row *model.Execution, receipt Receipt) error {
	if receipt.NothingSent() {
		return e.Store.ReleaseOperation(ctx, row.ID)
	}
	stored, err := verb.Encode(receipt)
	if err != nil {
		return err
	}
	return e.Store.EndOperation(ctx, row.ID, row.Outcome, stored)
}
