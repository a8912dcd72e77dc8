package setup

const (
	dispatcher = "internal/dispatcher/dispatcher.go"
	inspect    = "internal/goexec/inspect.go"
	execCode   = "internal/goexec/execcode.go"
	composer   = "internal/goexec/composer.go"
	gopls      = "internal/goexec/goplsclient/goplsclient.go"
	goplsConn  = "internal/goexec/goplsclient/conn.go"
)

// gonbPatches does what no flag of GoNB's can. docs/developing/packages.md gives the reasons.
// Each paragraph is one change.
var gonbPatches = []patch{
	// A program that panics or exits with an error fails its cell.
	{"internal/jpyexec/jpyexec.go", `_ = kernel.PublishWriteStream(exec.Msg, kernel.StreamStderr, errMsg)`, `
		exec.Msg.Kernel().UnsubscribeInterrupt(interruptId)
		return errors.New(errMsg[:len(errMsg)-1])`},

	// Stop fails the cell, and a failed cell cancels those in the queue. The
	// browser sends Run All cell by cell, so wait until the queue has stopped growing.
	insertAfter(dispatcher, `"sync"`, `; "time"`),
	insertAfter(dispatcher, `const MaxExecuteRequestQueue = 10000`, `
var cancelled int // how many messages were queued behind a failed cell`),
	insertAfter(dispatcher, `klog.V(2).Infof("> kernel status set to idle.")
	}()`, `
	if cancelled > 0 {
		cancelled--
		if msgType == "execute_request" {
			return msg.Reply("execute_reply", map[string]any{"status": "aborted"})
		}
	}`),
	insertAfter(dispatcher, `// Final execution result.`, `
	if msg.Kernel().Interrupted.Load() {
		executionErr = errors.New("stopped")
	}
	if executionErr != nil && !silent && content["stop_on_error"] != false {
		for cancelled = -1; cancelled != len(busyMessagesChan); time.Sleep(250 * time.Millisecond) {
			cancelled = len(busyMessagesChan)
		}
	}`),

	// Widgets connect under a base URL, as on JupyterHub, and over HTTPS.
	{"internal/websocket/websocket.js", `"ws://" + document.location.host + "/api/kernels/`,
		`location.origin.replace(/^http/, "ws") + (JSON.parse(document.getElementById("jupyter-config-data")?.textContent ?? "{}").baseUrl ?? "/") + "api/kernels/`},

	// Connect to gopls as soon as it is up, not after 12 s.
	{"internal/goexec/goplsclient/exec.go", `case <-time.After(ConnectTimeout):`, `case <-time.After(100 * time.Millisecond):`},
	{"internal/goexec/goplsclient/exec.go", "\t<-time.After(ConnectTimeout)\n", "\t<-time.After(50 * time.Millisecond)\n"},

	// Help is about the name, call or literal at the cursor. The search for it could loop for ever.
	addFile("internal/goexec/helptarget.go"),
	{inspect, `cursorInCell = adjustCursorForFunctionIdentifier(lines, skipLines, cursorInCell)`,
		`cursorInCell, found := helpTarget(lines, skipLines, cursorInCell)
	if !found {
		return kernel.MIMEMap{}, nil
	}`},

	// Help and completion see a half-typed cell as it is, with its imports, and count columns as gopls does.
	addFile("internal/goexec/draft.go"),
	{inspect, `cellId := -1 // Inspect doesn't…	// Query`, `cursorInFile, err := s.composeDraft(lines, skipLines, cursorInCell)
	defer os.Remove(s.AlternativeDefinitionsPath())
	if err != nil {
		return
	}

	// Query`},
	{inspect, `cellId := -1 // AutoComplete doesn't…	// Query`, `cursorInFile, err := s.composeDraft(cellLines, skipLines, Cursor{cursorLine, cursorCol})
	defer os.Remove(s.AlternativeDefinitionsPath())
	if err != nil {
		return
	}

	// Query`},
	{inspect, `replaceStr := cellLines…-= replaceLengthUTF16`, `reply.CursorStart -= replaceLength`},
	{inspect, `"unicode/utf16"`, ``},

	// Where gopls knows nothing, as in a comment or of an undeclared name, the answer is empty and no error.
	{gopls, `	var results []lsp.Location…	hover, err :=`, `	hover, err :=`},
	{gopls, `if hover.Contents.Kind != lsp.Markdown {`, `if hover.Contents.Kind != lsp.Markdown && hover.Contents.Value != "" {`},
	{inspect, `	messages := s.gopls.ConsumeMessages()…	// Return MIMEMap`, `	if err != nil || desc == "" {
		klog.V(1).Infof("No help from gopls: %v", err)
		return kernel.MIMEMap{}, nil
	}

	// Return MIMEMap`},
	{inspect, `		err = errors.Cause(err)
		return`, `		klog.V(1).Infof("No completion from gopls: %v", err)
		return nil`},
	{inspect, `"strings"`, ``},

	// A file that is written again with the same text, as when only the cursor has moved, is not checked anew.
	{gopls, `if foundInCache && foundInFile && fileInfo.ModTime() == content.ContentTime {`,
		`if text, _ := os.ReadFile(filePath); foundInCache && foundInFile && string(text) == content.Content {`},

	// A change replaces the file's text. The protocol's struct always sends a range, so it went in before the old text.
	{goplsConn, `lsp.MethodTextDocumentDidChange, params)`, `lsp.MethodTextDocumentDidChange,
		map[string]any{"textDocument": params.TextDocument, "contentChanges": []map[string]string{{"text": fileData.Content}}})`},

	// The environment may give gopls its settings, and gopls may be slow to answer on a cold cache.
	insertAfter(goplsConn, `"net"`, `; "cmp"; "os"`),
	insertAfter(goplsConn, `ProcessID: 0,`, `
		InitializationOptions: json.RawMessage(cmp.Or(os.Getenv("GONB_GOPLS_SETTINGS"), "{}")),`),
	{goplsConn, `CommunicationTimeout = 8000 * time.Millisecond`, `CommunicationTimeout = 30 * time.Second`},

	// Half-typed special commands do not end the kernel: "% ", "%exec", and many "%%" lines.
	{"internal/specialcmd/specialcmd.go", `for cmdStr[0] == ' ' || cmdStr[0] == '\t' {`, `for cmdStr != "" && (cmdStr[0] == ' ' || cmdStr[0] == '\t') {`},
	insertAfter(composer, `none given in line %d: %q", ii, line)`, `
				return`),
	{composer, `make([]int, len(lines)+5)`, `make([]int, 4*len(lines)+5)`},

	// Errors inside a function know their cell and line: the map of lines was shadowed.
	{composer, `tmpCursor, fileToCellIdAndLine := funcDecl.Comments.Render(`, `var tmpCursor Cursor
		tmpCursor, fileToCellIdAndLine = funcDecl.Comments.Render(`},

	// A program that the environment names may rewrite the compiler's messages, and the report of a crash.
	addFile("internal/goexec/errorfilter.go"),
	insertAfter("internal/goexec/goexec.go", `type State struct {`, `
	history cellHistory`),
	insertAfter(execCode, `defer s.PostExecuteCell()`, `
	s.history.add(cellId, lines)`),
	insertAfter("internal/goexec/errorpublish.go", `errorMsg string, err error) error {`, `
	if filtered := s.filterError(errorMsg, fileToCellIdAndLine, err); filtered != nil {
		return filtered
	}`),
	{execCode, `err := jpyexec.New(msg,`, `crash := &crashCatcher{to: stderrWithAnnotator}
	err := jpyexec.New(msg,`},
	{execCode, `WithStderr(stderrWithAnnotator)`, `WithStderr(crash)`},
	{execCode, `compiled cell: %+v", msg)
	}
	return err`, `compiled cell: %+v", msg)
	}
	return s.explainCrash(crash, fileToCellIdAndLine, err)`},
	insertAfter(execCode, `return errors.Wrapf(err, "failed to run %q", cmd)
	}`, `
	if warnings := s.filterOutput(string(output), fileToCellIdAndLines); warnings != "" {
		_ = kernel.PublishWriteStream(msg, kernel.StreamStderr, warnings)
	}`),

	// JupyterLab copies the language's description into each notebook that it opens. With Go's version
	// in it the notebook would be changed at once, and an empty lexer makes exports colour Go as Python.
	{"internal/kernel/messages.go", `type KernelLanguageInfo struct {…}`, "type KernelLanguageInfo struct {\n" +
		"Name string `json:\"name\"`\nVersion string `json:\"-\"`\nMIMEType string `json:\"mimetype\"`\n" +
		"FileExtension string `json:\"file_extension\"`\n}"},
}
