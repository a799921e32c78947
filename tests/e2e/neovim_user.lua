-- A user of Neovim: opens a PRD, presses keys on a heading, picks from the menus, and says what was shown.
local plan = vim.json.decode(arg[1])
local seen = { menus = vim.empty_dict() }

local function await(what, condition)
  assert(vim.wait(30000, condition, 20), "gave up waiting for " .. what)
end

-- The lenses as they are drawn above the cursor's line.
local function lenses(buffer, row)
  vim.cmd("redraw!")
  local titles = {}
  for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(buffer, -1, { row, 0 }, { row, -1 }, { details = true })) do
    for _, chunk in ipairs((mark[4].virt_lines or {})[1] or {}) do
      if chunk[2] == "LspCodeLens" then
        table.insert(titles, chunk[1])
      end
    end
  end
  return titles
end

vim.ui.select = function(items, options, choose)
  local labels = vim.tbl_map(options.format_item, items)
  seen.menus[options.kind] = labels
  for index, label in ipairs(labels) do
    if vim.startswith(label, plan.picks[options.kind]) then
      return choose(items[index], index)
    end
  end
  error("nothing to pick in " .. vim.inspect(labels))
end

vim.cmd.edit({ plan.prd, magic = { file = false } })
local prd = vim.api.nvim_get_current_buf()
local row = vim.fn.search("\\V" .. plan.heading) - 1
await("the lenses", function()
  return #lenses(prd, row) > 0
end)
seen.before = lenses(prd, row)

vim.api.nvim_feedkeys(plan.keys, "mx", false)
local beside
await("the feature", function()
  beside = vim.iter(vim.api.nvim_list_wins()):find(function(window)
    return vim.bo[vim.api.nvim_win_get_buf(window)].filetype == "cucumber"
  end)
  return beside ~= nil
end)
seen.cursor_stayed = vim.api.nvim_get_current_buf() == prd
vim.api.nvim_set_current_win(beside)
seen.opened = vim.api.nvim_buf_get_name(0)
local feature_row = vim.fn.search("^Feature:") - 1
await("the feature's lenses", function()
  return #lenses(0, feature_row) > 0
end)
seen.in_feature = lenses(0, feature_row)

vim.cmd.buffer(prd)
vim.api.nvim_win_set_cursor(0, { row + 1, 0 })
await("the lens with the state", function()
  local titles = lenses(prd, row)
  return #titles == 3 and titles[1] == "Update BDD"
end)
seen.after = lenses(prd, row)
io.stdout:write(vim.json.encode(seen))
