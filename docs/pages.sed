# Prepares a page for Doxygen. The word after `cpp` in a fence is for the build of the snippets.
s/^```cpp file/```cpp/
# It would take a link to a source file for one to a page.
s#\[([^]]*)\]\(((\.\./)?(examples|cmake|LICENSE)[^)]*)\)#<a href="\2">\1</a>#g
