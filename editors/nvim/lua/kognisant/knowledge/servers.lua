-- The user's other language servers. What waits here does so in the coroutine of our server's request.
local M = {}

local POLL_MS, START_MS = 20, 5000

---Buffers that were loaded only to be asked about, with the number of questions that are still open.
---@type table<integer, integer>
local borrowed = {}

---@param ms integer
---@param condition fun(): boolean
---@return boolean has_happened
function M.wait(ms, condition)
  local waiting, deadline = coroutine.running(), vim.uv.now() + ms
  while not condition() and vim.uv.now() < deadline do
    vim.defer_fn(function()
      coroutine.resume(waiting)
    end, POLL_MS)
    coroutine.yield()
  end
  return condition()
end

---@param buf integer
---@param method? string
---@return vim.lsp.Client[]
function M.of(buf, method)
  return vim.tbl_filter(function(client)
    return client.name ~= 'kognisant'
  end, vim.lsp.get_clients({ bufnr = buf, method = method }))
end

---Like `of`, with time for one to start.
---@param buf integer
---@param method? string
---@return vim.lsp.Client[]
function M.started(buf, method)
  M.wait(START_MS, function()
    return #M.of(buf, method) > 0
  end)
  return M.of(buf, method)
end

---@param client vim.lsp.Client
---@param method string
---@param params table
---@param buf integer
---@param ms integer
---@return { fault: lsp.ResponseError?, result: any }? reply Nil if none came in time.
function M.ask(client, method, params, buf, ms)
  local reply
  local _, id = client:request(method --[[@as any]], params, function(fault, result)
    reply = { fault = fault, result = result }
  end, buf)
  local has_ended = M.wait(ms, function()
    return reply ~= nil or client:is_stopped()
  end)
  if id and not has_ended then
    client:cancel_request(id)
  end
  return reply
end

---@param buf integer
local function give_back(buf)
  borrowed[buf] = borrowed[buf] > 1 and borrowed[buf] - 1 or nil
  local is_idle = not borrowed[buf] and vim.api.nvim_buf_is_loaded(buf) and #vim.fn.win_findbuf(buf) == 0
  if is_idle and not vim.bo[buf].modified and not vim.b[buf].kognisant_edited then
    vim.api.nvim_buf_delete(buf, { unload = true })
  end
end

---A file that is not open is loaded out of sight, and unloaded afterwards so that it cannot fall behind the disk.
---@param uri string
---@param work fun(buf: integer, is_fresh: boolean): table
---@return table
function M.with_buffer(uri, work)
  local buf = vim.uri_to_bufnr(uri)
  local is_fresh = not vim.api.nvim_buf_is_loaded(buf)
  local is_borrowed = is_fresh or borrowed[buf] ~= nil
  if is_borrowed then
    borrowed[buf] = (borrowed[buf] or 0) + 1
  end
  local worked, result = pcall(function()
    vim.fn.bufload(buf)
    return work(buf, is_fresh)
  end)
  if is_borrowed then
    give_back(buf)
  end
  return worked and result or error(result, 0)
end

return M
