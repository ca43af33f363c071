-- `kognisant/lookUp`: the server's questions to the user's other language servers. Nothing is applied here.
local diagnostics = require('kognisant.knowledge.diagnostics')
local servers = require('kognisant.knowledge.servers')

local M = {}

local ANSWER_MS = 20000
local METHODS = {
  definition = 'textDocument/definition',
  references = 'textDocument/references',
  symbols = 'textDocument/documentSymbol',
  rename = 'textDocument/rename',
}
local KINDS = vim.lsp.protocol.SymbolKind
local HAS_LOCALS = { [KINDS.Function] = true, [KINDS.Method] = true, [KINDS.Constructor] = true }

---@class kognisant.LookUp
---@field ability 'diagnostics'|'definition'|'references'|'symbols'|'rename'
---@field uri? string
---@field position? lsp.Position In bytes.
---@field newName? string

---@param items table[] Locations, location links or symbols of either kind.
---@param uri string The file that was asked about.
---@return table[]
local function findings_in(items, uri)
  local found = {}
  for _, item in ipairs(items) do
    local place = item.location or item
    local range = place.targetSelectionRange or place.selectionRange or place.range
    table.insert(found, { uri = place.targetUri or place.uri or uri, line = range.start.line })
    vim.list_extend(found, findings_in(not HAS_LOCALS[item.kind] and item.children or {}, uri))
  end
  return found
end

---@param edit table A workspace edit.
---@return table[]
local function steps_of(edit)
  local steps = {}
  for _, change in ipairs(edit.documentChanges or {}) do
    local uri = change.oldUri or change.uri or change.textDocument.uri
    table.insert(steps, { kind = change.kind or 'edit', uri = uri, edits = change.edits, newUri = change.newUri })
  end
  for uri, edits in pairs(#steps == 0 and edit.changes or {}) do
    table.insert(steps, { kind = 'edit', uri = uri, edits = edits })
  end
  return steps
end

---@param question kognisant.LookUp
---@param buf integer
---@param encoding 'utf-8'|'utf-16'|'utf-32'
---@return table
local function params_for(question, buf, encoding)
  local params = { textDocument = { uri = vim.uri_from_bufnr(buf) }, newName = question.newName }
  local at = question.position
  if at then
    local line = vim.api.nvim_buf_get_lines(buf, at.line, at.line + 1, false)[1] or ''
    params.position = { line = at.line, character = vim.str_utfindex(line, encoding, at.character, false) }
  end
  params.context = question.ability == 'references' and { includeDeclaration = true } or nil
  return params
end

---The first server that has something to say is the one that counts.
---@param question kognisant.LookUp
---@param buf integer
---@return table
local function ask_servers(question, buf)
  local method, answer = METHODS[question.ability], { outcome = 'noServer' }
  for _, client in ipairs(servers.started(buf, method)) do
    local reply = servers.ask(client, method, params_for(question, buf, client.offset_encoding), buf, ANSWER_MS)
    if not reply then
      return { outcome = 'timedOut' }
    end
    local result = require('kognisant.server.connection').without_nulls(reply.result) or {}
    local steps = question.ability == 'rename' and steps_of(result) or {}
    local findings = question.ability ~= 'rename' and findings_in(result.uri and { result } or result, question.uri)
    answer = reply.fault and { outcome = 'declined', reason = reply.fault.message }
      or { outcome = 'answered', steps = steps, findings = findings or {}, encoding = client.offset_encoding }
    if #steps > 0 or (findings and #findings > 0) then
      break
    end
  end
  return answer
end

---@param project kognisant.Project
---@param question kognisant.LookUp
---@return table
local function answer_to(project, question)
  if not question.uri then
    return diagnostics.of_project(project)
  end
  return servers.with_buffer(question.uri, function(buf, is_fresh)
    return question.ability == 'diagnostics' and diagnostics.with_file(project, buf, is_fresh)
      or ask_servers(question, buf)
  end)
end

---@param project kognisant.Project
---@param question kognisant.LookUp
---@return table # Empty, which the server takes for a bad answer, if a language server's made no sense.
function M.look_up(project, question)
  local worked, answer = pcall(answer_to, project, question)
  -- Any notification sends the typing that Neovim is still holding back, which the answer may already count in.
  project.connection:tell('$/kognisant/flush', {})
  return worked and answer or {}
end

return M
