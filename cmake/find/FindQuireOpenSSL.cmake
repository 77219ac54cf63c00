# Finds OpenSSL, at version 3.0 or later, as the target OpenSSL::SSL.
include(FindPackageHandleStandardArgs)
find_package(OpenSSL 3.0 QUIET COMPONENTS SSL)
find_package_handle_standard_args(QuireOpenSSL REQUIRED_VARS OpenSSL_FOUND)
