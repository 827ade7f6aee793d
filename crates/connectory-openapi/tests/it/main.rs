mod exact_requests;
