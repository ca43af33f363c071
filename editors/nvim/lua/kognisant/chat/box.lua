-- A tool's box. That of a command opens to the end of its output.
local blocks = require('kognisant.chat.blocks')
local text = require('kognisant.ui.text')

local MOST_LINES, MOST_LINE_CHARACTERS = 200, 400

---@class kognisant.Box
---@field tool kognisant.Event The newest.
---@field private output string[] The last is the unfinished line.
---@field private dropped integer
---@field private is_open boolean
local Box = {}
Box.__index = Box

---@return kognisant.Box
function Box.new()
  return setmetatable({ output = {}, dropped = 0, is_open = false }, Box)
end

---@param tool kognisant.Event
function Box:update(tool)
  self.tool = tool
  if tool.state == 'failed' and tool.detail ~= 'stopped' then
    self.is_open = true
  end
  if tool.output then
    local lines = vim.list_extend(self.output, text.lines((table.remove(self.output) or '') .. tool.output))
    local surplus = math.max(0, #lines - 1 - MOST_LINES)
    self.dropped = self.dropped + surplus
    self.output = vim.tbl_map(function(line)
      return #line > MOST_LINE_CHARACTERS and vim.fn.strcharpart(line, 0, MOST_LINE_CHARACTERS) .. '…' or line
    end, vim.list_slice(lines, surplus + 1))
  end
end

---@return boolean
function Box:has_output()
  return #self.output > 0
end

function Box:toggle()
  self.is_open = not self.is_open
end

---@param room integer
---@return kognisant.Line[]
function Box:lines(room)
  if not (self:has_output() and self.is_open) then
    return blocks.tool(self.tool, room, self:has_output() and {} or nil)
  end
  local shown = self.dropped > 0 and { ('[%s left out]'):format(text.counted(self.dropped, 'earlier line')) } or {}
  vim.list_extend(shown, self.output, 1, #self.output - (self.output[#self.output] == '' and 1 or 0))
  return blocks.tool(self.tool, room, shown)
end

return Box
