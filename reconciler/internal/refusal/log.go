package refusal

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// webhookName is safe to show, and is what an operator needs to know.
var webhookName = regexp.MustCompile(`failed calling webhook "[\w.-]+"`)

// ForLog returns an error without the API server's words, since validation and
// admission quote what they refuse. The app's status has them.
func ForLog(err error) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	for _, answer := range answersIn(err) {
		if status := answer.Status(); status.Message != "" && !isAboutPermissions(answer) {
			gist := strings.TrimSpace(fmt.Sprintf("the API server answered %d %s", status.Code, webhookName.FindString(status.Message)))
			text = strings.ReplaceAll(text, status.Message, gist+"; see the app's status")
		}
	}
	return errors.New(text)
}

// isAboutPermissions recognises RBAC, which decides before the body is read.
func isAboutPermissions(answer *apierrors.StatusError) bool {
	return apierrors.IsForbidden(answer) && strings.Contains(answer.Error(), ` is forbidden: User "`) && !isDenial(answer.Error())
}

// answersIn finds all of them, where errors.As would stop at the first.
func answersIn(err error) (answers []*apierrors.StatusError) {
	switch err := err.(type) { //nolint:errorlint // This is the walk that unwraps.
	case *apierrors.StatusError:
		return []*apierrors.StatusError{err}
	case interface{ Unwrap() error }:
		return answersIn(err.Unwrap())
	case interface{ Unwrap() []error }:
		for _, each := range err.Unwrap() {
			answers = append(answers, answersIn(each)...)
		}
	}
	return answers
}
